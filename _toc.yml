# Paths start at book/zh. The English edition lists those that book/en has too.
format: jb-book
root: index
parts:
  - caption: 开始
    chapters:
      - file: start/how_to_read
      - file: start/install
      - file: start/rust_primer
  - caption: 张量
    chapters:
      - file: tensor/creation
      - file: tensor/indexing
      - file: tensor/reductions
      - file: tensor/dtype
      - file: tensor/devices
  - caption: 模型
    chapters:
      - file: model/define_model
      - file: model/parameters
      - file: model/derive
      - file: model/init
      - file: model/define_module
      - file: model/layers
      - file: model/sequence_layers
      - file: model/weights
  - caption: 训练
    chapters:
      - file: train/autograd
      - file: train/losses
      - file: train/optimizers
      - file: train/data
      - file: train/training_loop
      - file: train/checkpoints
      - file: train/cnn
  - caption: 附录
    chapters:
      - file: appendix/glossary
