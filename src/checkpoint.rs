//! The checkpoint file: a model with all that it reads, and one run of it.
//!
//! It is the line `tenet checkpoint 1`, whose number is the version; the length of the body and its XXH3 hash,
//! each in eight bytes with the least first; and the body, which is a [`Recipe`] and an [`Image`] in postcard.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use tenet_kernel::Image;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Error;
use crate::files::unreadable;
use crate::recipe::Recipe;

const MAGIC: &[u8] = b"tenet checkpoint ";
const VERSION: u32 = 1;

/// What a checkpoint file holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    pub recipe: Recipe,
    pub image: Image,
}

impl Checkpoint {
    /// `None` if the file is something else, or cannot be opened.
    pub fn read(path: &Path) -> Result<Option<Checkpoint>, Error> {
        if !is_checkpoint(path) {
            return Ok(None);
        }
        let bytes = fs::read(path).map_err(|error| Error::invalid(unreadable(path, &error)))?;
        let checkpoint = Checkpoint::decode(&bytes);
        checkpoint
            .map(Some)
            .map_err(|cause| Error::invalid(format!("the checkpoint `{}` {cause}", path.display())))
    }

    /// The error ends a sentence that starts with the file.
    pub fn decode(bytes: &[u8]) -> Result<Checkpoint, String> {
        let body = body_of(after_first_line(bytes)?)?;
        match postcard::take_from_bytes(body) {
            Ok(((recipe, image), [])) => Ok(Checkpoint { recipe, image }),
            _ => Err(format!("is damaged: its contents are not of format version {VERSION}")),
        }
    }
}

/// The bytes of a checkpoint file.
pub fn encode(recipe: &Recipe, image: &Image) -> Vec<u8> {
    let body = postcard::to_allocvec(&(recipe, image)).expect("every part has a known length");
    let (length, hash) = ((body.len() as u64).to_le_bytes(), xxh3_64(&body).to_le_bytes());
    [MAGIC, format!("{VERSION}\n").as_bytes(), &length, &hash, &body].concat()
}

/// Whether a file starts as a checkpoint does, or would if it were whole. No model starts so.
pub fn is_checkpoint(path: &Path) -> bool {
    let mut start = Vec::new();
    // What is read from a pipe is gone, and that may be a model.
    if !path.is_file()
        || File::open(path).and_then(|file| file.take(MAGIC.len() as u64).read_to_end(&mut start)).is_err()
    {
        return false;
    }
    let wrong = start.iter().zip(MAGIC).filter(|(found, wanted)| found != wanted).count();
    !start.is_empty() && (wrong == 0 || (wrong == 1 && start.len() == MAGIC.len()))
}

const CUT_SHORT: &str = "is damaged: it is cut short";

fn after_first_line(bytes: &[u8]) -> Result<&[u8], String> {
    let end = bytes.iter().position(|&byte| byte == b'\n').ok_or(CUT_SHORT)?;
    let version =
        bytes[..end].strip_prefix(MAGIC).and_then(|digits| str::from_utf8(digits).ok()?.parse::<u32>().ok());
    match version {
        Some(VERSION) => Ok(&bytes[end + 1..]),
        Some(newer) if newer > VERSION => Err(format!(
            "has format version {newer}, and Tenet {} reads versions up to {VERSION}; open it with a newer Tenet",
            env!("CARGO_PKG_VERSION")
        )),
        _ if bytes[..end].ends_with(b"\r") => {
            Err("is damaged: it was copied as text, which changed its line ends".into())
        }
        _ => Err("is damaged: its first line is wrong".into()),
    }
}

fn body_of(bytes: &[u8]) -> Result<&[u8], String> {
    let (length, rest) = bytes.split_first_chunk().ok_or(CUT_SHORT)?;
    let (hash, body) = rest.split_first_chunk().ok_or(CUT_SHORT)?;
    match u64::from_le_bytes(*length) {
        length if length > body.len() as u64 => {
            Err(format!("{CUT_SHORT}, by {} bytes", length - body.len() as u64))
        }
        length if length < body.len() as u64 => Err("is damaged: it goes on past its end".into()),
        _ if xxh3_64(body) != u64::from_le_bytes(*hash) => Err("is damaged: its checksum is wrong".into()),
        _ => Ok(body),
    }
}

/// Fails as [`replace`] would, if that can be known beforehand. It leaves nothing behind.
pub fn try_writing(path: &Path) -> io::Result<()> {
    draft_for(&through_links(path)).map(drop)
}

/// Gives a file new contents, all at once: whatever happens, it is the old file or the new one.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = through_links(path);
    let mut draft = draft_for(&path)?;
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    // This makes the new name last, where a folder can be synchronised at all.
    _ = File::open(folder_of(&path)).and_then(|folder| folder.sync_all());
    Ok(())
}

fn through_links(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A temporary file that can take a path's place, with the permissions of the file that is there.
fn draft_for(path: &Path) -> io::Result<NamedTempFile> {
    let is_folder = path.file_name().is_none() || path.to_string_lossy().ends_with(std::path::is_separator);
    let permissions = match fs::metadata(path) {
        _ if is_folder || path.is_dir() => return Err(io::Error::other("it is a directory")),
        Ok(old) if !old.is_file() => return Err(io::Error::other("it is not an ordinary file")),
        Ok(old) if old.permissions().readonly() => return Err(io::Error::other("it is read-only")),
        Ok(old) => Some(old.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    // The library's own way to create it would hide it from other users, and put its name in errors.
    let draft =
        tempfile::Builder::new().prefix(".tenet-").make_in(folder_of(path), |name| File::create_new(name))?;
    permissions.map_or(Ok(()), |permissions| draft.as_file().set_permissions(permissions))?;
    Ok(draft)
}
