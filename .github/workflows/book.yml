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
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - uses: actions/cache@v4
        with:
          path: ~/.cache/gazechain
          key: data-${{ hashFiles('src/gazechain/datasets/checksums.txt') }}
      - run: make lint test book
      - name: Refuse a book built on simulated data
        run: grep -x real _build/html/data-source.txt
      - name: Refuse a book that lacks a photograph
        run: "! grep . _build/executed/missing-photographs.txt"
      - run: make test-site
      - uses: actions/upload-artifact@v4
        with:
          name: site
          path: _build/html

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: site
      # A branch, rather than a Pages artifact, because Colab opens notebooks from a branch.
      - name: Push the site to gh-pages
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          touch .nojekyll
          git init --quiet --initial-branch gh-pages
          git add --all
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit --quiet --message "Publish the book at $GITHUB_SHA"
          gh auth setup-git
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" gh-pages
