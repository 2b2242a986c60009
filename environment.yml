# Run from the top of a checkout:  micromamba create -f environment.yml
# Python comes from conda-forge. The packages are the same pinned ones that `make` installs.
name: qmlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[test]
