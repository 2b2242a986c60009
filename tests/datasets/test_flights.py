from qmlib.datasets.flights import load_flights, load_weather


def test_the_flights_are_whole_and_named():
    flights = load_flights()
    assert len(flights) == 336_776
    assert flights["date"].nunique() == 365
    assert flights["airline"].nunique() == flights["carrier"].nunique() == 16


def test_the_weather_covers_three_airports():
    weather = load_weather()
    assert len(weather) == 26_115
    assert set(weather["origin"]) == {"EWR", "JFK", "LGA"}
    assert str(weather["date"].min().date()) == "2013-01-01"
