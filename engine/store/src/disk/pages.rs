//! Checks the pages of an LMDB file before LMDB sees them.
//!
//! LMDB trusts its file: a page that is missing ends the process with a signal, and so may one that
//! is wrong. This reads them without the map. The file's length alone would not do, as a sound file
//! may end before its last free pages.

use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;

use rhaisin_value::{Error, Result};

use super::layout::{cut_short, damaged};

const WORD: usize = size_of::<usize>();
const PAGE_HEADER: usize = WORD + 8;
const NODE_HEADER: usize = 8;
const MAGIC: u32 = 0xBEEF_C0DE;
/// Each holds the roots of one of the last two transactions.
pub(super) const META_PAGES: usize = 2;
const NO_PAGE: usize = usize::MAX;

const BRANCH: u16 = 1;
const LEAF: u16 = 2;
const OVERFLOW: u16 = 4;
const IN_OVERFLOW: u16 = 1;
/// `MDB_NOSUBDIR | MDB_INTEGERKEY`.
const FREE_TREE_FLAGS: u16 = 0x4008;

/// Bounds on what a header may claim: LMDB's own depth, and more pages than a transaction holds.
const MAX_LEVELS: u16 = 32;
const MAX_UNWRITTEN_PAGES: usize = 1 << 20;

pub(super) struct Pages {
    pub(super) file: File,
    pub(super) size: usize,
}

struct Meta {
    page_size: usize,
    free: Tree,
    main: Tree,
    last_page: usize,
    transaction: usize,
}

struct Tree {
    flags: u16,
    levels: u16,
    entries: usize,
    root: usize,
}

impl Pages {
    /// Checks what LMDB reads when it opens the file.
    pub(super) fn of(file: File) -> Result<Self> {
        let mut pages = Self { file, size: 0 };
        pages.size = pages.meta(0)?.page_size;
        let is_usual = pages.size.is_power_of_two() && (4096..=65536).contains(&pages.size);
        require(is_usual && pages.meta(1)?.page_size == pages.size)?;
        Ok(pages)
    }

    /// Checks the trees of a transaction that is being read, and shows each key to `visit`.
    pub(super) fn check(&self, transaction: usize, mut visit: impl FnMut(&[u8])) -> Result<()> {
        let (meta, other) = (self.meta(transaction % 2)?, self.meta(1 - transaction % 2)?);
        let is_blank = transaction == 0 && [meta.main.root, other.main.root] == [NO_PAGE; 2];
        require(meta.transaction == transaction)?;
        require(other.transaction.abs_diff(transaction) == 1 || is_blank)?;
        require(meta.main.flags == 0 && meta.free.flags == FREE_TREE_FLAGS)?;
        let written = (self.file.metadata()?.len() / self.size as u64) as usize;
        if meta.last_page >= written + MAX_UNWRITTEN_PAGES {
            return Err(cut_short());
        }
        let is_used = (0..=meta.last_page).map(|page| page < META_PAGES).collect();
        let mut walk = Walk { pages: self, written, is_used, previous: None };
        walk.tree(&meta.main, &mut Some(&mut visit))?;
        walk.tree(&meta.free, &mut None)
    }

    /// Checks the header of the pages that a large value has to itself. LMDB reads it only to free
    /// the value, so a reader is spared a seek for each. The trees have passed [`Self::check`].
    pub(super) fn check_value(&self, transaction: usize, key: &[u8]) -> Result<()> {
        let Tree { root: mut page, levels, .. } = self.meta(transaction % 2)?.main;
        for level in (1..=levels).rev() {
            let bytes = self.read(page, self.size)?;
            let nodes = nodes(&bytes, page, level > 1)?;
            let (first, others) = nodes.split_first().ok_or_else(damaged)?;
            let node = others.iter().rfind(|node| node.key <= key).unwrap_or(first);
            match node.overflow()? {
                _ if level > 1 => page = node.child(),
                Some(page) => require(self.overflow_pages(page)? == self.pages_for(node.length))?,
                None => {}
            }
        }
        Ok(())
    }

    fn meta(&self, page: usize) -> Result<Meta> {
        let bytes = self.read(page, PAGE_HEADER + 24 + 14 * WORD)?;
        let mut fields = Fields::at(&bytes, PAGE_HEADER)?;
        require(fields.u32()? == MAGIC)?;
        fields.take(4 + 2 * WORD)?;
        let mut tree = || {
            let (page_size, flags, levels) = (fields.u32()?, fields.u16()?, fields.u16()?);
            fields.take(3 * WORD)?;
            let tree = Tree { flags, levels, entries: fields.word()?, root: fields.word()? };
            Ok::<_, Error>((page_size as usize, tree))
        };
        let ((page_size, free), (_, main)) = (tree()?, tree()?);
        Ok(Meta { page_size, free, main, last_page: fields.word()?, transaction: fields.word()? })
    }

    fn overflow_pages(&self, page: usize) -> Result<usize> {
        let header = self.read(page, PAGE_HEADER)?;
        Ok(Fields::of_page(&header, page, OVERFLOW)?.u32()? as usize)
    }

    fn pages_for(&self, length: usize) -> usize {
        (PAGE_HEADER + length).div_ceil(self.size)
    }

    fn read(&self, page: usize, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        match self.file.read_exact_at(&mut bytes, page as u64 * self.size as u64) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(cut_short()),
            read => Ok(read.map(|()| bytes)?),
        }
    }
}

struct Walk<'a> {
    pages: &'a Pages,
    written: usize,
    is_used: Vec<bool>,
    /// The last key, and whether it stood in a branch, so that the next may repeat it.
    previous: Option<(Vec<u8>, bool)>,
}

/// Is shown the keys of the main tree. The other tree lists free pages by transaction.
type Visitor<'a> = Option<&'a mut dyn FnMut(&[u8])>;

struct Node<'a> {
    length: usize,
    flags: u16,
    key: &'a [u8],
    data: &'a [u8],
}

impl Node<'_> {
    fn child(&self) -> usize {
        (u64::from(self.flags) << 32 | self.length as u64) as usize
    }

    /// The first page of a value that does not lie in its leaf.
    fn overflow(&self) -> Result<Option<usize>> {
        let is_apart = self.flags == IN_OVERFLOW && !self.data.is_empty();
        is_apart.then(|| Fields(self.data).word()).transpose()
    }
}

impl Walk<'_> {
    fn tree(&mut self, tree: &Tree, visit: &mut Visitor) -> Result<()> {
        self.previous = None;
        require(match tree.levels {
            0 => tree.root == NO_PAGE && tree.entries == 0,
            1..=MAX_LEVELS => self.page(tree.root, tree.levels, visit)? == tree.entries,
            _ => false,
        })
    }

    /// Gives the number of entries below a page.
    fn page(&mut self, page: usize, levels: u16, visit: &mut Visitor) -> Result<usize> {
        self.use_written(page, 1)?;
        let (bytes, is_branch) = (self.pages.read(page, self.pages.size)?, levels > 1);
        let (nodes, mut entries) = (nodes(&bytes, page, is_branch)?, 0);
        require(nodes.len() > usize::from(is_branch && visit.is_some()))?;
        for (index, node) in nodes.iter().enumerate() {
            if index > 0 || !is_branch {
                self.follow(node.key, is_branch, visit.is_none())?;
            }
            entries += match is_branch {
                true => self.page(node.child(), levels - 1, visit)?,
                false => self.entry(node, visit).map(|()| 1)?,
            };
        }
        Ok(entries)
    }

    fn follow(&mut self, key: &[u8], is_branch: bool, is_number: bool) -> Result<()> {
        require(if is_number { key.len() == WORD } else { !key.is_empty() })?;
        let key = if is_number { &Fields(key).word()?.to_be_bytes() } else { key };
        let previous = self.previous.replace((key.to_vec(), is_branch));
        require(previous.is_none_or(|(last, may_repeat)| *last < *key || may_repeat && last == key))
    }

    fn entry(&mut self, node: &Node, visit: &mut Visitor) -> Result<()> {
        let first = node.overflow()?;
        if let Some(first) = first {
            self.use_written(first, self.pages.pages_for(node.length))?;
        }
        match (visit, first) {
            (Some(visit), _) => visit(node.key),
            (None, None) => self.free(node.data)?,
            (None, Some(first)) => {
                // LMDB may have shortened the list in place.
                let needed = self.pages.pages_for(node.length);
                let spare = self.pages.overflow_pages(first)?.checked_sub(needed);
                self.use_written(first + needed, spare.ok_or_else(damaged)?)?;
                self.free(&self.pages.read(first, PAGE_HEADER + node.length)?[PAGE_HEADER..])?;
            }
        }
        Ok(())
    }

    /// A count, then that many pages in falling order.
    fn free(&mut self, list: &[u8]) -> Result<()> {
        let (mut list, mut above) = (Fields(list), usize::MAX);
        (0..list.word()?).try_for_each(|_| {
            let page = list.word()?;
            require(page < std::mem::replace(&mut above, page))?;
            self.use_once(page)
        })
    }

    fn use_written(&mut self, first: usize, count: usize) -> Result<()> {
        let mut pages = first..first.checked_add(count).ok_or_else(damaged)?;
        if (self.written + 1..=self.is_used.len()).contains(&pages.end) {
            return Err(cut_short());
        }
        pages.try_for_each(|page| self.use_once(page))
    }

    fn use_once(&mut self, page: usize) -> Result<()> {
        require(self.is_used.get_mut(page).is_some_and(|used| !std::mem::replace(used, true)))
    }
}

/// A page lists where its nodes lie, and they fill its end without gaps.
fn nodes(bytes: &[u8], page: usize, is_branch: bool) -> Result<Vec<Node<'_>>> {
    let mut fields = Fields::of_page(bytes, page, if is_branch { BRANCH } else { LEAF })?;
    let (lower, upper) = (usize::from(fields.u16()?), usize::from(fields.u16()?));
    require((PAGE_HEADER..=upper).contains(&lower) && lower % 2 == 0)?;
    let (mut nodes, mut extents) = (Vec::new(), Vec::new());
    for _ in (PAGE_HEADER..lower).step_by(2) {
        let start = usize::from(fields.u16()?);
        let mut node = Fields::at(bytes, start)?;
        let (length, flags, key_length) = (node.u32()? as usize, node.u16()?, node.u16()?);
        let (key, data) = match flags {
            _ if is_branch => (node.take(key_length.into())?, &[][..]),
            0 => (node.take(key_length.into())?, node.take(length)?),
            IN_OVERFLOW => (node.take(key_length.into())?, node.take(WORD)?),
            _ => return Err(damaged()),
        };
        extents.push((start, (NODE_HEADER + key.len() + data.len()).next_multiple_of(2)));
        nodes.push(Node { length, flags, key, data });
    }
    extents.sort_unstable();
    let end = extents.iter().try_fold(upper, |end, &(at, size)| (at == end).then_some(at + size));
    require(end == Some(bytes.len())).map(|()| nodes)
}

/// Numbers in this machine's own form, as LMDB writes them.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn at(bytes: &'a [u8], start: usize) -> Result<Self> {
        bytes.get(start..).map(Self).ok_or_else(damaged)
    }

    /// What follows a page's own number and its kind.
    fn of_page(bytes: &'a [u8], page: usize, kind: u16) -> Result<Self> {
        let mut fields = Self(bytes);
        let (number, _padding, flags) = (fields.word()?, fields.u16()?, fields.u16()?);
        require(number == page && flags == kind).map(|()| fields)
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(damaged)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| damaged())
    }

    fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_ne_bytes)
    }

    fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_ne_bytes)
    }

    fn word(&mut self) -> Result<usize> {
        self.array().map(usize::from_ne_bytes)
    }
}

fn require(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged()) }
}
