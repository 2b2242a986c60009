# Run from the top of a checkout:  micromamba create -f environment.yml
# The workbook's packages come from conda-forge. pip adds qmlib itself and its smaller needs.
name: qmlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - jupyterlab>=4.3
  - papermill>=2.6
  - nbval>=0.11
  - numpy>=2.2
  - scipy>=1.15
  - pandas>=3.0
  - matplotlib-base>=3.10
  - seaborn>=0.13
  - numba>=0.61
  - scikit-learn>=1.6
  - pip
  - pip:
      - --editable .[test]
