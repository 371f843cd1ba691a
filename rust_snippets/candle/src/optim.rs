//! PyTorch's SGD, Adam and AdamW, with a state that can be saved.
//!
//! `candle_nn::Optimizer` is handed variables without names, and `VarMap::all_vars` lists them
//! in another order in every process. So this optimizer files its state by name instead.

use std::collections::{BTreeMap, HashMap};

use candle_core::backprop::GradStore;
use candle_core::{Device, Result, Tensor, Var, bail};
use candle_nn::VarMap;

// ANCHOR: state
/// What the optimizer remembers about one parameter.
#[derive(Clone)]
pub struct State {
    /// How often it has had a gradient, counting the update under way.
    pub step: u32,
    /// Shaped like the parameter, and zero at first.
    pub buffers: Vec<Tensor>,
}
// ANCHOR_END: state

/// How one parameter is updated.
pub trait Rule {
    /// PyTorch's name for each of `State::buffers`.
    fn buffers(&self) -> &'static [&'static str];

    /// The next value of the parameter `w`, whose gradient is `g`.
    fn update(&self, lr: f64, w: Tensor, g: Tensor, s: &mut State) -> Result<Tensor>;
}

/// `torch.optim.SGD`, without dampening.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sgd {
    pub momentum: f64,
    pub nesterov: bool,
    pub weight_decay: f64,
}

impl Sgd {
    pub fn with_momentum(momentum: f64) -> Self {
        Self { momentum, ..Self::default() }
    }
}

impl Rule for Sgd {
    fn buffers(&self) -> &'static [&'static str] {
        if self.momentum == 0.0 { &[] } else { &["momentum_buffer"] }
    }

    // ANCHOR: sgd
    fn update(&self, lr: f64, w: Tensor, g: Tensor, s: &mut State) -> Result<Tensor> {
        let mut g = add_decay(g, &w, self.weight_decay)?;
        if let [v] = &mut s.buffers[..] {
            *v = ((&*v * self.momentum)? + &g)?;
            g = if self.nesterov { ((&*v * self.momentum)? + g)? } else { v.clone() };
        }
        w - (g * lr)?
    }
    // ANCHOR_END: sgd
}

/// `torch.optim.Adam` by default, and `torch.optim.AdamW` from `Adam::adamw`.
#[derive(Clone, Copy, Debug)]
pub struct Adam {
    pub betas: (f64, f64),
    pub eps: f64,
    pub weight_decay: f64,
    /// Whether the decay shrinks the weight itself, or is added to its gradient.
    pub decoupled: bool,
}

impl Default for Adam {
    fn default() -> Self {
        Self { betas: (0.9, 0.999), eps: 1e-8, weight_decay: 0.0, decoupled: false }
    }
}

impl Adam {
    pub fn adamw() -> Self {
        Self { weight_decay: 0.01, decoupled: true, ..Self::default() }
    }
}

impl Rule for Adam {
    fn buffers(&self) -> &'static [&'static str] {
        &["exp_avg", "exp_avg_sq"]
    }

    // ANCHOR: adam
    fn update(&self, lr: f64, w: Tensor, g: Tensor, s: &mut State) -> Result<Tensor> {
        let (w, g) = if self.decoupled {
            ((w * (1.0 - lr * self.weight_decay))?, g)
        } else {
            (w.clone(), add_decay(g, &w, self.weight_decay)?)
        };
        let ((b1, b2), t) = (self.betas, f64::from(s.step));
        let m = ((&s.buffers[0] * b1)? + (&g * (1.0 - b1))?)?;
        let v = ((&s.buffers[1] * b2)? + (g.sqr()? * (1.0 - b2))?)?;
        let m_hat = (&m / (1.0 - b1.powf(t)))?;
        let v_hat = (&v / (1.0 - b2.powf(t)))?;
        s.buffers = vec![m, v];
        w - ((m_hat / (v_hat.sqrt()? + self.eps)?)? * lr)?
    }
    // ANCHOR_END: adam
}

fn add_decay(g: Tensor, w: &Tensor, decay: f64) -> Result<Tensor> {
    if decay == 0.0 { Ok(g) } else { g + (w * decay)? }
}

/// The map's float variables, in the order of their names.
pub fn named_vars(vars: &VarMap) -> BTreeMap<String, Var> {
    let vars = vars.data().lock().expect("no thread panicked while it held the map");
    let floats = vars.iter().filter(|(_, var)| var.dtype().is_float());
    floats.map(|(name, var)| (name.clone(), var.clone())).collect()
}

/// Applies a `Rule` to named variables.
pub struct Optimizer<R> {
    rule: R,
    params: BTreeMap<String, (Var, State)>,
}

impl<R: Rule> Optimizer<R> {
    /// Trains what the map holds now, so build the model first.
    pub fn new(vars: &VarMap, rule: R) -> Result<Self> {
        Self::from_named(named_vars(vars), rule)
    }

    /// Trains these variables alone, like one of PyTorch's parameter groups.
    pub fn from_named(vars: BTreeMap<String, Var>, rule: R) -> Result<Self> {
        if vars.is_empty() {
            bail!("the optimizer got no variables; build the model first");
        }
        let mut params = BTreeMap::new();
        for (name, var) in vars {
            let buffers = vec![var.zeros_like()?; rule.buffers().len()];
            params.insert(name, (var, State { step: 0, buffers }));
        }
        Ok(Self { rule, params })
    }

    /// Updates each variable that has a gradient.
    // ANCHOR: step
    pub fn step(&mut self, lr: f64, grads: &GradStore) -> Result<()> {
        for (var, state) in self.params.values_mut() {
            let Some(grad) = grads.get(var) else { continue };
            state.step += 1;
            // Detached, or the buffers would keep the graph of every step alive.
            var.set(&self.rule.update(lr, var.detach(), grad.detach(), state)?)?;
        }
        Ok(())
    }
    // ANCHOR_END: step

    /// The state, under keys such as `fc1.weight.step` and `fc1.weight.exp_avg`.
    pub fn state_dict(&self) -> Result<HashMap<String, Tensor>> {
        let mut dict = HashMap::new();
        for (name, (_, state)) in &self.params {
            dict.insert(format!("{name}.step"), Tensor::new(state.step, &Device::Cpu)?);
            for (key, buffer) in self.rule.buffers().iter().zip(&state.buffers) {
                dict.insert(format!("{name}.{key}"), buffer.clone());
            }
        }
        Ok(dict)
    }

    /// Restores a `state_dict`. If a key, shape or dtype is off, fails and changes nothing.
    pub fn load_state_dict(&mut self, dict: &HashMap<String, Tensor>) -> Result<()> {
        check_like(dict, &self.state_dict()?)?;
        let mut params = self.params.clone();
        for (name, (var, state)) in &mut params {
            state.step = dict[&format!("{name}.step")].to_scalar()?;
            for (key, buffer) in self.rule.buffers().iter().zip(&mut state.buffers) {
                *buffer = dict[&format!("{name}.{key}")].to_device(var.device())?;
            }
        }
        self.params = params;
        Ok(())
    }
}

/// Fails unless `found` has exactly the keys, shapes and dtypes of `wanted`.
pub fn check_like(
    found: &HashMap<String, Tensor>,
    wanted: &HashMap<String, Tensor>,
) -> Result<()> {
    if let Some(key) = wanted.keys().filter(|key| !found.contains_key(*key)).min() {
        bail!("missing key {key}");
    }
    for (key, tensor) in found.iter().collect::<BTreeMap<_, _>>() {
        let Some(model) = wanted.get(key) else { bail!("unexpected key {key}") };
        let [is, should] = [tensor, model].map(|t| (t.dtype(), t.dims()));
        if is != should {
            bail!("{key} is {is:?}, and should be {should:?}");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use candle_core::DType;

    fn scalar<R: Rule>(value: f64, rule: R) -> Result<(Var, Optimizer<R>)> {
        let w = Var::new(value, &Device::Cpu)?;
        let vars = BTreeMap::from([("w".to_owned(), w.clone())]);
        Ok((w, Optimizer::from_named(vars, rule)?))
    }

    /// Where a weight of 1 ends up after these gradients, at a learning rate of 0.1.
    fn after(rule: impl Rule, gradients: &[Option<f64>]) -> Result<f64> {
        let (w, mut optimizer) = scalar(1.0, rule)?;
        for gradient in gradients {
            let grads = match gradient {
                Some(g) => w.mul(&Tensor::new(*g, w.device())?)?.backward()?,
                None => GradStore::default(),
            };
            optimizer.step(0.1, &grads)?;
        }
        w.to_scalar()
    }

    #[track_caller]
    fn assert_close(actual: Result<f64>, expected: f64) {
        let actual = actual.unwrap();
        assert!((actual - expected).abs() < 1e-12, "{actual} against {expected}");
    }

    #[test]
    fn sgd_follows_its_closed_forms() {
        let (ones, heavy) = ([Some(1.0); 3], Sgd::with_momentum(0.9));
        assert_close(after(Sgd::default(), &ones), 0.7);
        assert_close(after(heavy, &ones), 1.0 - 0.1 * (1.0 + 1.9 + 2.71));
        let nesterov = Sgd { nesterov: true, ..heavy };
        assert_close(after(nesterov, &ones), 1.0 - 0.1 * (1.9 + 2.71 + 3.439));
        let decayed = Sgd { weight_decay: 0.5, ..Sgd::default() };
        assert_close(after(decayed, &[Some(0.0); 2]), 0.95 * 0.95);
    }

    #[test]
    fn a_gradient_of_eps_halves_adams_steps() {
        assert_close(after(Adam::default(), &[Some(1e-8); 3]), 1.0 - 3.0 * 0.05);
    }

    #[test]
    fn only_adamw_decays_by_default_and_outside_the_moments() {
        assert_close(after(Adam::default(), &[Some(0.0)]), 1.0);
        assert_close(after(Adam::adamw(), &[Some(0.0)]), 0.999);
        let coupled = Adam { weight_decay: 1e-8, ..Adam::default() };
        assert_close(after(coupled, &[Some(0.0)]), 0.95);
    }

    #[test]
    fn a_step_without_a_gradient_does_not_count() -> Result<()> {
        let at_once = after(Adam::adamw(), &[Some(0.3)])?;
        assert_eq!(after(Adam::adamw(), &[None, None, Some(0.3)])?, at_once);
        Ok(())
    }

    #[test]
    fn a_restored_optimizer_goes_on_alike_and_holds_no_graph() -> Result<()> {
        let (a, mut first) = scalar(1.0, Adam::adamw())?;
        for _ in 0..3 {
            first.step(0.1, &a.sqr()?.backward()?)?;
        }
        let saved = first.state_dict()?;
        assert!(saved.values().all(|tensor| !tensor.track_op()));
        let (b, mut second) = scalar(a.to_scalar()?, Adam::adamw())?;
        first.step(0.1, &a.sqr()?.backward()?)?;
        second.load_state_dict(&saved)?;
        second.step(0.1, &b.sqr()?.backward()?)?;
        assert_eq!(a.to_scalar::<f64>()?, b.to_scalar::<f64>()?);
        Ok(())
    }

    #[test]
    fn a_state_that_does_not_fit_is_refused() -> Result<()> {
        let (_, mut adam) = scalar(1.0, Adam::default())?;
        let good = adam.state_dict()?;
        let with = |key: &str, tensor| {
            let mut dict = good.clone();
            dict.insert(key.to_owned(), tensor);
            dict
        };
        let buffer = &good["w.exp_avg"];
        for (dict, message) in [
            (scalar(1.0, Sgd::default())?.1.state_dict()?, "missing key w.exp_avg"),
            (with("b.exp_avg", buffer.clone()), "unexpected key b.exp_avg"),
            (with("w.exp_avg", buffer.unsqueeze(0)?), "is (F64, [1])"),
            (with("w.exp_avg", buffer.to_dtype(DType::F32)?), "is (F32, [])"),
        ] {
            let error = adam.load_state_dict(&dict).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
        Ok(())
    }

    #[test]
    fn an_empty_map_is_refused() {
        assert!(Optimizer::new(&VarMap::new(), Sgd::default()).is_err());
    }
}
