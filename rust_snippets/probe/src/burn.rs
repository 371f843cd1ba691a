//! burn's tensors and devices.

use burn::tensor::kind::Basic;
use burn::tensor::{DType, Device, Tensor};
use safetensors::Dtype;

use crate::{Emit, OpenDevice, RawTensor, Result};

impl<const D: usize, K: Basic> Emit for Tensor<D, K> {
    fn raw(&self) -> Result<RawTensor> {
        let data = self.to_data();
        let (dtype, bytes) = match data.dtype() {
            DType::F64 => (Dtype::F64, data.as_bytes().to_vec()),
            DType::F32 => (Dtype::F32, data.as_bytes().to_vec()),
            DType::F16 => (Dtype::F16, data.as_bytes().to_vec()),
            DType::BF16 => (Dtype::BF16, data.as_bytes().to_vec()),
            DType::I64 => (Dtype::I64, data.as_bytes().to_vec()),
            DType::I32 => (Dtype::I32, data.as_bytes().to_vec()),
            DType::U8 => (Dtype::U8, data.as_bytes().to_vec()),
            DType::Bool(_) => {
                (Dtype::BOOL, data.iter::<bool>().map(u8::from).collect())
            }
            other => return Err(format!("probe cannot emit {other:?}").into()),
        };
        let shape = self.dims().to_vec();
        Ok(RawTensor { dtype, shape, bytes })
    }
}

impl OpenDevice for Device {
    fn open(name: &str) -> Result<Self> {
        match name {
            "cpu" => Ok(Device::flex()),
            _ => Err("the book runs burn on Flex, the CPU".into()),
        }
    }
}
