name: gazechain
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pip
  - beautifulsoup4>=4.13.5
  - joblib>=1.4
  - numba>=0.61
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2
  - pooch>=1.8
  - requests>=2.31
  - scipy>=1.15
  - tqdm>=4.66
  - jupyter-book==1.0.4.post1
  - jupytext>=1.16
  - matplotlib-base>=3.9
  - pillow>=10.0
  - pydata-sphinx-theme==0.15.4
  - scikit-learn>=1.5
  - seaborn>=0.13.2
  - sphinx-book-theme==1.1.4
  - statsmodels>=0.14.4
  - jupyterlab>=4.2
  - pip:
      - sphinx-exercise>=1.2
      - sphinx-mathjax-offline>=0.0.2
      - --editable .
