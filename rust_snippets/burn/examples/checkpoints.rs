//! Snippets of the chapter "Checkpoints and resuming".

use std::fs;

use burn::lr_scheduler::module_lr_scheduler::ModuleLrScheduler;
use burn::lr_scheduler::{LrScheduler, LrSchedulerRecord};
use burn::nn::{BatchNorm, BatchNormConfig};
use burn::optim::{GradientsParams, ModuleOptimizer};
use burn::prelude::*;
use burn::store::{ModuleSnapshot, SafetensorsStore};
use burn_book::checkpoint::Training;
use burn_book::clip::clip_grad_norm;
use burn_book::mlp::{Mlp, fixed_mlp};
use burn_book::mlp_training::{flat_weights, loss_of};
use burn_book::optim::{adamw, sgd};
use burn_book::schedule::warmup_cosine;
use probe::two_processes;

// ANCHOR: start
fn start() -> probe::Result<Training<Mlp>> {
    let model = fixed_mlp(&Device::flex().autodiff());
    let scheduler = warmup_cosine(0.05, 0.1, 40, 200)?;
    Ok(Training { model, optimizer: adamw().init(), scheduler, step: 0 })
}
// ANCHOR_END: start

/// Trains up to step `until`, and returns the loss of each step.
fn train(run: &mut Training<Mlp>, until: usize) -> Vec<f32> {
    let mut losses = vec![];
    while run.step < until {
        let loss = loss_of(&run.model, &Device::flex().autodiff());
        let mut grads = GradientsParams::from_grads(loss.backward(), &run.model);
        clip_grad_norm(&run.model, &mut grads, 0.15);
        run.model = run.optimizer.step(run.scheduler.step(), run.model.clone(), grads);
        run.step += 1;
        losses.push(loss.into_scalar());
    }
    losses
}

fn trained(until: usize) -> probe::Result<Training<Mlp>> {
    let mut run = start()?;
    train(&mut run, until);
    Ok(run)
}

fn finish(name: &str, run: &mut Training<Mlp>) {
    let losses = Tensor::<1>::from_floats(&train(run, 200)[..], &Device::flex());
    probe::tensor(&format!("{name}_losses"), &losses);
    probe::tensor(name, &flat_weights(&run.model));
}

fn natural(_: &Device) -> probe::Result {
    let save = |run: &Training<Mlp>| -> probe::Result {
        // ANCHOR: natural_save
        run.model.save_into(&mut SafetensorsStore::from_file("model.safetensors"))?;
        run.optimizer.save("optimizer.bpk")?;
        run.scheduler.to_record().save("scheduler.bpk")?;
        // ANCHOR_END: natural_save
        Ok(())
    };
    let load = |mut run: Training<Mlp>| -> probe::Result<_> {
        // ANCHOR: natural_load
        run.model.load_from(&mut SafetensorsStore::from_file("model.safetensors"))?;
        run.optimizer = run.optimizer.load("optimizer.bpk")?;
        run.scheduler =
            run.scheduler.load_record(LrSchedulerRecord::load("scheduler.bpk")?);
        run.step = 60;
        // ANCHOR_END: natural_load
        Ok(run)
    };
    two_processes(
        || save(&trained(60)?),
        || {
            let mut run = load(start()?)?;
            let loaded = run.optimizer.to_record().len();
            finish("resumed", &mut run);
            probe::value("state_tensors", [loaded, run.optimizer.to_record().len()]);
            finish("unbroken", &mut start()?);
            finish(
                "restarted",
                &mut Training { optimizer: adamw().init(), ..trained(60)? },
            );

            fs::remove_file("model.safetensors")?;
            let mut run = trained(60)?;
            save(&run)?;
            train(&mut run, 70);
            finish("same_model", &mut load(run)?);
            Ok(())
        },
    )
}

fn native(_: &Device) -> probe::Result {
    two_processes(
        || {
            let run = trained(60)?;
            // ANCHOR: native_save
            run.model.save_file("model.bpk")?;
            // ANCHOR_END: native_save
            run.optimizer.save("optimizer.bpk")?;
            Ok(run.scheduler.to_record().save("scheduler.bpk")?)
        },
        || {
            let mut run = start()?;
            // ANCHOR: native_load
            run.model = run.model.try_load_file("model.bpk")?;
            // ANCHOR_END: native_load
            run.optimizer = run.optimizer.load("optimizer.bpk")?;
            let position = LrSchedulerRecord::load("scheduler.bpk")?;
            run.scheduler = run.scheduler.load_record(position);
            run.step = 60;
            finish("resumed", &mut run);
            finish("unbroken", &mut start()?);
            Ok(())
        },
    )
}

fn torn(_: &Device) -> probe::Result {
    two_processes(
        || {
            let mut run = trained(30)?;
            run.model.clone().save_file("model.bpk")?;
            run.optimizer.save("optimizer.bpk")?;
            run.scheduler.to_record().save("scheduler.bpk")?;
            train(&mut run, 60);
            Ok(run.model.save_file("model.bpk")?)
        },
        || {
            let run = start()?;
            let position = LrSchedulerRecord::load("scheduler.bpk")?;
            let mut run = Training {
                model: run.model.try_load_file("model.bpk")?,
                optimizer: run.optimizer.load("optimizer.bpk")?,
                scheduler: run.scheduler.load_record(position),
                step: 30,
            };
            finish("resumed", &mut run);
            finish("unbroken", &mut start()?);
            Ok(())
        },
    )
}

fn interrupted(_: &Device) -> probe::Result {
    /// Ends the process when it is saved, which is after the model and the optimizer.
    #[derive(Clone)]
    struct Fatal;

    impl LrScheduler for Fatal {
        fn step(&mut self) -> f64 {
            0.0
        }

        fn to_record(&self) -> LrSchedulerRecord {
            std::process::exit(0)
        }

        fn load_record(&mut self, _: LrSchedulerRecord) {}
    }

    two_processes(
        || {
            let mut run = trained(30)?;
            run.save("run")?;
            train(&mut run, 60);
            Training { scheduler: ModuleLrScheduler::new(Fatal), ..run }.save("run")
        },
        || {
            let mut files = vec![];
            for folder in fs::read_dir("run")? {
                for file in fs::read_dir(folder?.path())? {
                    files.push(file?.path().display().to_string().replace('\\', "/"));
                }
            }
            files.sort();
            println!("{}", files.join("\n"));
            probe::value("files", files);
            // ANCHOR: interrupted
            let mut run = start()?.resume("run")?;
            println!("resuming after step {}", run.step);
            // ANCHOR_END: interrupted
            probe::value("step", run.step);
            finish("resumed", &mut run);
            finish("unbroken", &mut start()?);
            Ok(())
        },
    )
}

fn batch_norm(_: &Device) -> probe::Result {
    let device = Device::flex().autodiff();
    let new_norm = || BatchNormConfig::new(1).init(&device);
    // ANCHOR: batch_norm
    let norm: BatchNorm = new_norm();
    let _ = norm.forward(Tensor::<2>::from_floats([[0.0], [2.0]], &device));
    norm.clone().save_file("direct.bpk")?;
    norm.valid().save_file("valid.bpk")?;
    // ANCHOR_END: batch_norm
    for name in ["direct", "valid"] {
        let loaded = new_norm().try_load_file(format!("{name}.bpk"))?;
        probe::tensor(name, &loaded.running_mean.value());
    }
    Ok(())
}

fn details(_: &Device) -> probe::Result {
    let run = trained(3)?;
    run.optimizer.save("optimizer.bpk")?;
    let as_sgd = sgd(0.9).init().load("optimizer.bpk")?;
    probe::value("kept_by_sgd", as_sgd.to_record().len());

    let next = |optimizer: ModuleOptimizer| {
        let (model, scheduler) = (run.model.clone(), run.scheduler.clone());
        let mut run = Training { model, optimizer, scheduler, step: 3 };
        train(&mut run, 4);
        flat_weights(&run.model)
    };
    probe::attempt("as_sgd", || Ok(next(as_sgd)));
    probe::tensor("same_decay", &next(adamw().init().load("optimizer.bpk")?));
    let other = adamw().with_weight_decay(0.5).init();
    probe::tensor("other_decay", &next(other.load("optimizer.bpk")?));

    // A hard link keeps the old bytes if the file is replaced, and not if it is rewritten.
    run.model.clone().save_file("model.bpk")?;
    fs::hard_link("model.bpk", "old.bpk")?;
    let before = fs::read("old.bpk")?;
    trained(4)?.model.save_file("model.bpk")?;
    let kept = fs::read("old.bpk")? == before && fs::read("model.bpk")? != before;
    probe::value("replaced", kept);
    Ok(())
}

probe::snippets! {
    natural,
    native,
    torn,
    interrupted,
    batch_norm,
    details,
}
