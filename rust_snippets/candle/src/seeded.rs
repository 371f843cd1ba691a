//! Initialisation and dropout that repeat, on every device.

use std::sync::Mutex;

use candle_core::{DType, Device, Result, Shape, Tensor, Var, bail};
use candle_nn::init::NormalOrUniform;
use candle_nn::var_builder::SimpleBackend;
use candle_nn::{Init, VarBuilder, VarMap};

use crate::torch_rng::Generator;

/// Like `VarBuilder::from_varmap`, but new variables are drawn from `Generator::new(seed)`,
/// in f32 and in the order in which they are asked for.
pub fn var_builder(
    vars: &VarMap,
    seed: u64,
    dtype: DType,
    device: &Device,
) -> VarBuilder<'static> {
    let seeded = Seeded { vars: vars.clone(), rng: Mutex::new(Generator::new(seed)) };
    VarBuilder::from_backend(Box::new(seeded), dtype, device.clone())
}

struct Seeded {
    vars: VarMap,
    rng: Mutex<Generator>,
}

impl SimpleBackend for Seeded {
    fn get(
        &self,
        shape: Shape,
        name: &str,
        init: Init,
        dtype: DType,
        device: &Device,
    ) -> Result<Tensor> {
        // ANCHOR: get
        let mut rng = self.rng.lock().unwrap();
        if !self.vars.contains_tensor(name) {
            let drawn = draw(init, &shape, &mut rng)?.to_dtype(dtype)?;
            let var = Var::from_tensor(&drawn.to_device(device)?)?;
            self.vars.data().lock().unwrap().insert(name.to_owned(), var);
        }
        self.vars.get(shape, name, init, dtype, device)
        // ANCHOR_END: get
    }

    fn get_unchecked(
        &self,
        name: &str,
        dtype: DType,
        device: &Device,
    ) -> Result<Tensor> {
        self.vars.get_unchecked(name, dtype, device)
    }

    fn contains_tensor(&self, name: &str) -> bool {
        self.vars.contains_tensor(name)
    }
}

fn draw(init: Init, shape: &Shape, rng: &mut Generator) -> Result<Tensor> {
    let (len, cpu) = (shape.elem_count(), &Device::Cpu);
    match init {
        Init::Const(value) => Tensor::full(value, shape, cpu)?.contiguous(),
        Init::Uniform { lo, up } => {
            Tensor::from_vec(rng.uniform(len, lo, up), shape, cpu)
        }
        Init::Randn { mean, stdev } => {
            Tensor::from_vec(rng.randn(len), shape, cpu)?.affine(stdev, mean)
        }
        Init::Kaiming { dist, fan, non_linearity } => {
            let stdev = non_linearity.gain() / (fan.for_shape(shape) as f64).sqrt();
            let up = 3f64.sqrt() * stdev;
            let plain = match dist {
                NormalOrUniform::Normal => Init::Randn { mean: 0.0, stdev },
                NormalOrUniform::Uniform => Init::Uniform { lo: -up, up },
            };
            draw(plain, shape, rng)
        }
    }
}

/// `candle_nn::ops::dropout`, with the mask drawn from `rng`.
pub fn dropout(x: &Tensor, p: f32, rng: &mut Generator) -> Result<Tensor> {
    if !(0.0..1.0).contains(&p) {
        bail!("the dropout probability must be in [0, 1), not {p}");
    }
    // ANCHOR: dropout
    let noise = Tensor::from_vec(rng.rand(x.elem_count()), x.shape(), x.device())?;
    (x * noise.ge(p)?.to_dtype(x.dtype())?)? / (1.0 - f64::from(p))
    // ANCHOR_END: dropout
}

#[cfg(test)]
mod tests {
    use super::{Generator, dropout, var_builder};
    use candle_core::{DType, Device, Result, Tensor};
    use candle_nn::init::{DEFAULT_KAIMING_NORMAL, DEFAULT_KAIMING_UNIFORM};
    use candle_nn::{Init, VarBuilder, VarMap};

    fn builder(vars: &VarMap, seed: u64) -> VarBuilder<'static> {
        var_builder(vars, seed, DType::F32, &Device::Cpu)
    }

    #[test]
    fn the_seed_decides_the_values_and_the_hint_their_spread() -> Result<()> {
        for init in [DEFAULT_KAIMING_NORMAL, DEFAULT_KAIMING_UNIFORM] {
            let get = |seed| {
                builder(&VarMap::new(), seed).get_with_hints((512, 8), "w", init)
            };
            assert_eq!(get(1)?.to_vec2::<f32>()?, get(1)?.to_vec2::<f32>()?);
            assert_ne!(get(1)?.to_vec2::<f32>()?, get(2)?.to_vec2::<f32>()?);
            let variance = get(1)?.sqr()?.mean_all()?.to_scalar::<f32>()?;
            assert!((variance - 2.0 / 8.0).abs() < 0.02, "{variance}");
        }
        Ok(())
    }

    #[test]
    fn a_name_is_one_variable_of_one_shape() -> Result<()> {
        let vars = VarMap::new();
        let vb = builder(&vars, 1);
        let first = vb.get_with_hints(3, "w", Init::Const(2.0))?;
        assert!(first.is_variable());
        assert_eq!(first.to_vec1::<f32>()?, [2.0; 3]);
        assert_eq!(vb.get(3, "w")?.id(), first.id());
        assert!(vb.get(4, "w").is_err());
        assert_eq!(vars.all_vars().len(), 1);
        Ok(())
    }

    #[test]
    fn dropout_refuses_to_drop_everything() -> Result<()> {
        let x = Tensor::new(&[1f32, 2.0], &Device::Cpu)?;
        let mut rng = Generator::new(1);
        assert_eq!(dropout(&x, 0.0, &mut rng)?.to_vec1::<f32>()?, [1.0, 2.0]);
        assert!(dropout(&x, 1.0, &mut rng).is_err());
        Ok(())
    }
}
