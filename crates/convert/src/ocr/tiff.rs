//! How many pages a TIFF file has, and how large they are. Tesseract decodes them.

const MAX_PAGES: usize = 10_000;
const ENTRY_BYTES: usize = 12;
const WIDTH: u64 = 256;
const HEIGHT: u64 = 257;
const SHORT: u64 = 3;

/// `None` if it is no TIFF, or a damaged one.
pub(super) fn pixels_of_pages(file: &[u8]) -> Option<Vec<u64>> {
    let is_big_endian = match file.get(..4)? {
        b"MM\0*" => true,
        b"II*\0" => false,
        _ => return None,
    };
    let number = |at: usize, length: usize| {
        let bytes = file.get(at..at + length)?.iter();
        let push = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        Some(if is_big_endian { bytes.fold(0, push) } else { bytes.rev().fold(0, push) })
    };
    let mut pages = Vec::new();
    let mut directory = number(4, 4)? as usize;
    while directory != 0 {
        let end = directory + 2 + ENTRY_BYTES * number(directory, 2)? as usize;
        let value = |tag| {
            let entry = (directory + 2..end).step_by(ENTRY_BYTES).find(|entry| number(*entry, 2) == Some(tag))?;
            number(entry + 8, if number(entry + 2, 2)? == SHORT { 2 } else { 4 })
        };
        pages.push(value(WIDTH)? * value(HEIGHT)?);
        // Directories can form a loop.
        directory = number(end, 4).filter(|_| pages.len() <= MAX_PAGES)? as usize;
    }
    Some(pages)
}

#[cfg(test)]
mod tests {
    use crate::ocr::scans_of_file;
    use crate::text::Unconvertible;

    fn tiff(sides: &[u16]) -> Vec<u8> {
        let mut file = b"II*\0\x08\0\0\0".to_vec();
        for (side, page) in sides.iter().zip(1..) {
            let next = if page == sides.len() { 0 } else { 8 + 30 * page as u16 };
            let numbers = [2, 256, 3, 1, 0, *side, 0, 257, 3, 1, 0, *side, 0, next, 0];
            file.extend(numbers.into_iter().flat_map(u16::to_le_bytes));
        }
        file
    }

    #[test]
    fn each_page_is_a_scan_and_a_huge_or_damaged_file_is_refused_unread() {
        assert_eq!(scans_of_file(&tiff(&[2000, 3000])).unwrap().len(), 2);
        assert_eq!(scans_of_file(&tiff(&[2000, 30_000])), Err(Unconvertible::HugePicture));
        assert!(matches!(scans_of_file(&tiff(&[2000, 3000])[..40]), Err(Unconvertible::Malformed(_))));
        assert!(matches!(scans_of_file(b"/etc/a.png\n/etc/b.png\n"), Err(Unconvertible::Malformed(_))));
    }
}
