//! Which kind of file system a folder is on.

use std::fs;
use std::path::Path;

/// Those on which SQLite's locks and shared memory do not hold between computers.
const NETWORK_TYPES: &[&str] = &[
    "nfs",
    "nfs4",
    "cifs",
    "smb3",
    "smbfs",
    "afs",
    "ceph",
    "lustre",
    "gpfs",
    "beegfs",
    "9p",
    "fuse.sshfs",
    "fuse.glusterfs",
    "fuse.rclone",
];

/// The type of the network file system that holds the path. None for a local one, and on systems
/// that keep no list of mounts in `/proc`.
pub fn network_file_system(path: &Path) -> Option<String> {
    let real = path.ancestors().find_map(|folder| dunce::canonicalize(folder).ok())?;
    let mounts = fs::read("/proc/self/mounts").ok()?;
    network_type(&String::from_utf8_lossy(&mounts), &real).map(str::to_owned)
}

/// The deepest mount around the path counts, and of several in one place the last.
fn network_type<'a>(mounts: &'a str, path: &Path) -> Option<&'a str> {
    let mut found = "";
    let mut longest = 0;
    for line in mounts.lines() {
        let mut fields = line.split(' ').skip(1);
        let (Some(place), Some(kind)) = (fields.next(), fields.next()) else { continue };
        let place = place.replace("\\040", " ");
        if path.starts_with(&place) && place.len() >= longest {
            (found, longest) = (kind, place.len());
        }
    }
    if NETWORK_TYPES.contains(&found) { Some(found) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deepest_and_latest_mount_decides() {
        let mounts = "/dev/sda1 / ext4 rw 0 0\n\
                      auto.home /net\\040homes autofs rw 0 0\n\
                      files:/homes /net\\040homes nfs4 rw 0 0\n\
                      tmpfs /net\\040homes/dev/fast tmpfs rw 0 0\n";
        let of = |path| network_type(mounts, Path::new(path));
        assert_eq!(of("/net homes/dev/.local/share"), Some("nfs4"));
        assert_eq!(of("/net homes/dev/fast/orion"), None);
        assert_eq!(of("/net homestead"), None);
    }
}
