name: Test, build and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    env:
      # The photographs have no stated licence, so only the paper's three are shown
      # unless this variable is set.
      GAZECHAIN_PHOTOGRAPHS: ${{ vars.PUBLISH_PHOTOGRAPHS == 'true' && 'on' || 'paper' }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - uses: actions/cache@v5
        with:
          path: ~/.cache/gazechain
          key: data-${{ hashFiles('src/gazechain/datasets/checksums.txt') }}
      - run: make lint test book
      - name: Refuse a book built on simulated data
        run: grep -x real _build/html/data-source.txt
      - name: Refuse a book that lacks a photograph
        run: "! grep . _build/executed/missing-photographs.txt"
      - run: make test-site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html
      - uses: actions/upload-artifact@v7
        with:
          name: notebooks
          path: _build/html/_downloads/kit/notebooks.zip

  # The route without make, on students' computers. Pip may not compile anything.
  elsewhere:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, macos-15-intel]
        python: ["3.11", "3.14"]
        include:
          - {os: ubuntu-latest, python: "3.14"}
    runs-on: ${{ matrix.os }}
    env:
      GAZECHAIN_DATA: simulated
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: python -m pip install --only-binary ":all:" -r requirements.txt
      - run: python -m pip install --no-deps -e .
      - run: python -m pytest --ignore tests/site --ignore tests/install

  deploy:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

  # Colab and Binder open notebooks from a branch, and cannot read them from Pages.
  notebooks:
    needs: deploy
    runs-on: ubuntu-latest
    concurrency: notebooks
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: notebooks
      - name: Replace the branch
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          unzip -q notebooks.zip -d branch
          cd branch
          git init --quiet --initial-branch notebooks
          git add --all
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit --quiet --message "Publish the notebooks of $GITHUB_SHA"
          gh auth setup-git
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" notebooks
