# Paths start at book/zh. The English edition lists those that book/en has too.
format: jb-book
root: index
parts:
  - caption: 开始
    chapters:
      - file: start/how_to_read
  - caption: 张量
    chapters:
      - file: tensor/dtype
  - caption: 模型
    chapters:
      - file: model/define_model
      - file: model/parameters
      - file: model/init
      - file: model/define_module
