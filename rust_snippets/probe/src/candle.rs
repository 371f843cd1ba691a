//! candle's tensors and devices.

use candle_core::{Device, Tensor};
use safetensors::View;

use crate::{Emit, OpenDevice, RawTensor, Result};

impl Emit for Tensor {
    fn raw(&self) -> Result<RawTensor> {
        let on_cpu = self.to_device(&Device::Cpu)?;
        Ok(RawTensor {
            dtype: View::dtype(&on_cpu),
            shape: on_cpu.dims().to_vec(),
            bytes: View::data(&on_cpu).into_owned(),
        })
    }
}

impl OpenDevice for Device {
    fn open(name: &str) -> Result<Self> {
        match name {
            "cpu" => Ok(Device::Cpu),
            "metal" => Ok(Device::new_metal(0)?),
            "cuda" => Ok(Device::new_cuda(0)?),
            _ => Err("the devices are cpu, metal and cuda".into()),
        }
    }
}
