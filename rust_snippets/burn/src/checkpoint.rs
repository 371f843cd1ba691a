//! Checkpoints that hold the whole state of a training run, and appear whole or not at all.

use std::error::Error;
use std::fs;
use std::path::Path;

use burn::lr_scheduler::LrSchedulerRecord;
use burn::lr_scheduler::module_lr_scheduler::ModuleLrScheduler;
use burn::optim::{ModuleOptimizer, OptimizerRecord};
use burn::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

// ANCHOR: training
pub struct Training<M> {
    pub model: M,
    pub optimizer: ModuleOptimizer,
    pub scheduler: ModuleLrScheduler,
    /// How many steps have been taken.
    pub step: usize,
}
// ANCHOR_END: training

impl<M: Module> Training<M> {
    /// Adds the folder `step-N` to `root`. Fails if that checkpoint is there already.
    // ANCHOR: save
    pub fn save(&self, root: impl AsRef<Path>) -> Result<()> {
        let done = root.as_ref().join(format!("step-{}", self.step));
        let partial = done.with_extension("partial");
        fs::create_dir_all(&partial)?;
        // valid() brings BatchNorm's running statistics up to date.
        self.model.valid().save_file(partial.join("model.bpk"))?;
        self.optimizer.save(partial.join("optimizer.bpk"))?;
        self.scheduler.to_record().save(partial.join("scheduler.bpk"))?;
        Ok(fs::rename(partial, done)?)
    }
    // ANCHOR_END: save

    /// Loads the latest finished checkpoint in `root`. Fails if there is none.
    // ANCHOR: resume
    pub fn resume(self, root: impl AsRef<Path>) -> Result<Self> {
        let step = latest_step(root.as_ref())?;
        let folder = root.as_ref().join(format!("step-{step}"));
        let model = self.model.try_load_file(folder.join("model.bpk"))?;
        let optimizer = load_all(self.optimizer, &folder.join("optimizer.bpk"))?;
        let position = LrSchedulerRecord::load(folder.join("scheduler.bpk"))?;
        let scheduler = self.scheduler.load_record(position);
        Ok(Self { model, optimizer, scheduler, step })
    }
    // ANCHOR_END: resume
}

fn latest_step(root: &Path) -> Result<usize> {
    let mut latest = None;
    for entry in fs::read_dir(root).map_err(|e| format!("{}: {e}", root.display()))? {
        let name = entry?.file_name();
        let digits = name.to_str().and_then(|name| name.strip_prefix("step-"));
        latest = latest.max(digits.and_then(|digits| digits.parse().ok()));
    }
    Ok(latest.ok_or_else(|| format!("no finished checkpoint in {}", root.display()))?)
}

/// `ModuleOptimizer::load`, except that state which does not fit is an error.
fn load_all(optimizer: ModuleOptimizer, path: &Path) -> Result<ModuleOptimizer> {
    let record = OptimizerRecord::load(path)?;
    let saved = record.len();
    let optimizer = optimizer.load_record(record);
    if optimizer.to_record().len() != saved {
        return Err(
            format!("{} is from another kind of optimizer", path.display()).into()
        );
    }
    Ok(optimizer)
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use burn::nn::BatchNormConfig;
    use burn::optim::GradientsParams;

    use super::*;
    use crate::mlp::{Mlp, fixed_mlp};
    use crate::mlp_training::{flat_weights, loss_of};
    use crate::optim::{adamw, sgd};
    use crate::schedule::warmup_cosine;

    struct Folder(PathBuf);

    impl Folder {
        fn new(name: &str) -> Self {
            Self(
                std::env::temp_dir()
                    .join(format!("burn-{name}-{}", std::process::id())),
            )
        }
    }

    impl Drop for Folder {
        fn drop(&mut self) {
            fs::remove_dir_all(&self.0).ok();
        }
    }

    fn start<M>(model: M) -> Training<M> {
        let scheduler = warmup_cosine(0.05, 0.1, 4, 12).unwrap();
        Training { model, optimizer: adamw().init(), scheduler, step: 0 }
    }

    fn fresh() -> Training<Mlp> {
        start(fixed_mlp(&Device::flex().autodiff()))
    }

    fn train(mut run: Training<Mlp>, until: usize) -> Training<Mlp> {
        while run.step < until {
            let loss = loss_of(&run.model, &Device::flex().autodiff());
            let grads = GradientsParams::from_grads(loss.backward(), &run.model);
            run.model = run.optimizer.step(run.scheduler.step(), run.model, grads);
            run.step += 1;
        }
        run
    }

    #[test]
    fn the_latest_finished_checkpoint_continues_the_run() -> Result<()> {
        let root = Folder::new("latest");
        train(fresh(), 9).save(&root.0)?;
        train(fresh(), 10).save(&root.0)?;
        fs::create_dir(root.0.join("step-11.partial"))?;
        let resumed = fresh().resume(&root.0)?;
        assert_eq!(resumed.step, 10);
        train(fresh(), 11).save(&root.0)?;
        let end = |run| flat_weights(&train(run, 12).model).into_data();
        assert_eq!(end(resumed), end(fresh()));
        Ok(())
    }

    #[test]
    fn misuse_is_refused() -> Result<()> {
        let root = Folder::new("misuse");
        fs::create_dir(&root.0)?;
        let failure =
            |run: Training<Mlp>| run.resume(&root.0).err().unwrap().to_string();
        assert!(failure(fresh()).contains("no finished checkpoint"));
        let run = train(fresh(), 2);
        run.save(&root.0)?;
        assert!(run.save(&root.0).is_err());
        let other = Training { optimizer: sgd(0.9).init(), ..fresh() };
        assert!(failure(other).contains("another kind of optimizer"));
        Ok(())
    }

    #[test]
    fn the_last_batch_reaches_the_running_mean() -> Result<()> {
        let (root, device) = (Folder::new("norm"), Device::flex().autodiff());
        let fresh = || start(BatchNormConfig::new(1).with_momentum(0.5).init(&device));
        let run = fresh();
        let _ = run.model.forward(Tensor::<2>::from_floats([[0.0], [2.0]], &device));
        run.save(&root.0)?;
        let mean = fresh().resume(&root.0)?.model.running_mean.value();
        assert_eq!(mean.into_scalar::<f32>(), 0.5);
        Ok(())
    }
}
