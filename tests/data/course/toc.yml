format: jb-book
root: index
parts:
  - caption: 模型
    chapters:
      - file: part/demo
      - file: part/other
