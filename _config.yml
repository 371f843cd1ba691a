title: 从 PyTorch 到 Rust
author: The From PyTorch to Rust authors
copyright: "2027"

# Sphinx settings that differ by language. `captions` translates the parts of _toc.yml.
editions:
  zh:
    language: zh_CN
    html_title: 从 PyTorch 到 Rust
    html_theme_options:
      toc_title: 本页内容
      search_bar_text: 搜索
      extra_footer: 正文以 CC BY 4.0 授权，代码以 MIT 授权。
    nb_code_prompt_show: 展开这一步的 Python 代码
    nb_code_prompt_hide: 收起代码
  en:
    language: en
    html_title: From PyTorch to Rust
    html_theme_options:
      extra_footer: Text under CC BY 4.0, code under MIT.
    nb_code_prompt_show: Show the Python behind this
    nb_code_prompt_hide: Hide the code
    captions: {开始: Getting started, 张量: Tensors, 模型: Models, 训练: Training, 附录: Appendices}

execute:
  execute_notebooks: "off"  # The extension runs the cells, and knows when a record changed.

parse:
  myst_enable_extensions: [colon_fence]  # Not linkify, which takes main.rs for a web address.

latex:
  use_jupyterbook_latex: false

html:
  use_multitoc_numbering: false

sphinx:
  config:
    # Jupyter Book's own list, less those that this book does not use.
    extensions:
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx_design
      - sphinx_book_theme
      - torch2rust.site.extension
    nb_custom_formats:
      .md: [nbformat.reads, {as_version: 4}]
    smartquotes: false  # It would turn --flag into a dash.
    numfig: false
    html_copy_source: false
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_theme_options:
      navbar_persistent: []  # Otherwise the menu does not open at phone width.
      use_download_button: false
      use_fullscreen_button: false
      footer_content_items: [extra-footer.html]
