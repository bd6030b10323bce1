title: Markov models for eye fixations
author: The gazechain developers
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", _build, src, tests]
bibtex_bibfiles: [book/reference/references.bib]

# book/_ext/gazebook runs the chapters, side by side, before Sphinx reads them.
execute:
  execute_notebooks: "off"
  stderr_output: remove  # it goes to the log, and the site's tests allow none

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

launch_buttons:
  binderhub_url: ""
repository:
  url: ""

html:
  home_page_in_navbar: false
  extra_footer: >-
    <p>An independent replication of Kashlak, Devane, Dietert and Jackson (2017).
    Text and code are under the MIT licence. The data and photographs are not ours.</p>

sphinx:
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon, sphinx_exercise]
  local_extensions:
    gazebook: book/_ext
  recursive_update: true
  config:
    language: en
    nb_custom_formats:
      .md: [gazebook.pages.read_page, {}]
    exercise_style: solution_follow_exercise
    numfig_format: {figure: Figure %s}
    bibtex_reference_style: round
    autodoc_typehints: none
    autodoc_member_order: bysource
    autodoc_preserve_defaults: true
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_favicon: book/_static/icon.svg
    html_context: {default_mode: auto}
    html_theme_options:
      use_fullscreen_button: false
      navigation_with_keys: false
    mathjax_path: mathjax/tex-chtml.js
    mathjax3_config:
      options: {enableMenu: false}
      chtml: {matchFontHeight: false, scale: 1.1}
