# Paths start at book/zh. The English edition lists those that book/en has too.
format: jb-book
root: index
parts:
  - caption: 模型
    chapters:
      - file: model/define_model
