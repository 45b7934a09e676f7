//! The computer's name, and this process's share of its processors.

use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::Threading::{
    BELOW_NORMAL_PRIORITY_CLASS, GetCurrentProcess, GetCurrentThread, GetThreadTimes,
    SetPriorityClass,
};

use super::metadata::TICKS_A_SECOND;

pub fn host_name() -> String {
    sysinfo::System::host_name().unwrap_or_else(|_| "localhost".into())
}

/// Not to the lowest priority, because a look-up may be waiting for this process.
pub fn lower_priority() {
    // SAFETY: neither call takes a pointer.
    unsafe { SetPriorityClass(GetCurrentProcess(), BELOW_NORMAL_PRIORITY_CLASS) };
}

/// The processor time that the calling thread has used.
pub fn thread_cpu_seconds() -> i64 {
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: each pointer is to a live value of the right type.
    unsafe {
        GetThreadTimes(GetCurrentThread(), &mut created, &mut exited, &mut kernel, &mut user)
    };
    ((ticks(kernel) + ticks(user)) / TICKS_A_SECOND) as i64
}

fn ticks(time: FILETIME) -> u64 {
    (u64::from(time.dwHighDateTime) << 32) | u64::from(time.dwLowDateTime)
}

/// Windows has no such number.
pub fn ordinary_user() -> Option<u32> {
    None
}
