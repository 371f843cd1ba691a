//! Handwritten digits of 8×8 pixels, from scikit-learn's `digits.csv`.

use std::path::Path;

use candle_core::{Device, Result, Tensor, bail};

// ANCHOR: digits
/// The whole data set, or one batch of it.
#[derive(Clone, Debug)]
pub struct Digits {
    /// `[n, 1, 8, 8]`, from 0 to 1.
    pub images: Tensor,
    /// `[n]`, as u32.
    pub labels: Tensor,
}

impl Digits {
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        let rows =
            Tensor::from_iter(rows.iter().map(|&i| i as i64), self.images.device())?;
        Ok(Self {
            images: self.images.index_select(&rows, 0)?,
            labels: self.labels.index_select(&rows, 0)?,
        })
    }
}
// ANCHOR_END: digits

/// Reads lines of 64 pixels from 0 to 16 and a label.
pub fn read(path: impl AsRef<Path>, device: &Device) -> Result<Digits> {
    parse(&std::fs::read_to_string(path)?, device)
}

fn parse(text: &str, device: &Device) -> Result<Digits> {
    let (mut images, mut labels) = (Vec::new(), Vec::new());
    for (row, line) in text.lines().enumerate() {
        let Some((pixels, label)) = parse_line(line) else {
            bail!("line {} is not 64 pixels and a label", row + 1);
        };
        images.extend(pixels.map(|pixel| f32::from(pixel) / 16.0));
        labels.push(u32::from(label));
    }
    let images = Tensor::from_vec(images, (labels.len(), 1, 8, 8), device)?;
    Ok(Digits { images, labels: Tensor::new(labels, device)? })
}

fn parse_line(line: &str) -> Option<([u8; 64], u8)> {
    let cells: Vec<u8> =
        line.split(',').map(|cell| cell.parse().ok()).collect::<Option<_>>()?;
    let (&label, pixels) = cells.split_last()?;
    let pixels: [u8; 64] = pixels.try_into().ok()?;
    let in_range = label < 10 && pixels.iter().all(|&pixel| pixel <= 16);
    in_range.then_some((pixels, label))
}

#[cfg(test)]
mod tests {
    use super::{Device, Result, parse};

    fn line(pixel: u8, label: u8) -> String {
        format!("{}{label}\n", format!("{pixel},").repeat(64))
    }

    #[test]
    fn images_and_labels_are_selected_together() -> Result<()> {
        let digits =
            parse(&[line(0, 7), line(8, 8), line(16, 9)].concat(), &Device::Cpu)?;
        let batch = digits.select(&[2, 1])?;
        assert_eq!(batch.images.dims(), [2, 1, 8, 8]);
        assert_eq!(batch.images.mean((1, 2, 3))?.to_vec1::<f32>()?, [1.0, 0.5]);
        assert_eq!(batch.labels.to_vec1::<u32>()?, [9, 8]);
        assert!(digits.select(&[3]).is_err());
        Ok(())
    }

    #[test]
    fn a_bad_line_is_named() {
        for bad in [line(17, 0), line(0, 10), "1,2\n".into(), "x\n".into()] {
            let error = parse(&(line(0, 0) + &bad), &Device::Cpu).unwrap_err();
            assert!(error.to_string().contains("line 2"));
        }
    }
}
