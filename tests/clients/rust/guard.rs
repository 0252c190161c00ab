//! A push guard that pops in `finish`, not in `Drop`, so that an early return skips the pop.
use std::ffi::c_void;
use std::ptr::null_mut;

type Context = *mut c_void;

#[link(name = "cuda")]
extern "C" {
    fn cuInit(flags: u32) -> i32;
    fn cuCtxCreate_v2(context: *mut Context, flags: u32, device: i32) -> i32;
    fn cuCtxDestroy_v2(context: Context) -> i32;
    fn cuCtxPushCurrent_v2(context: Context) -> i32;
    fn cuCtxPopCurrent_v2(context: *mut Context) -> i32;
    fn cuCtxSetCurrent(context: Context) -> i32;
    fn cuDevicePrimaryCtxRetain(context: *mut Context, device: i32) -> i32;
}

struct PushGuard;

impl PushGuard {
    fn new(context: Context) -> PushGuard {
        let result = unsafe { cuCtxPushCurrent_v2(context) }; // line: push
        assert_eq!(result, 0);
        PushGuard
    }

    fn finish(self) {
        assert_eq!(unsafe { cuCtxPopCurrent_v2(null_mut()) }, 0);
    }
}

fn decode(context: Context, frame: &str) -> Result<u32, std::num::ParseIntError> {
    let guard = PushGuard::new(context); // line: guard
    let width = frame.parse()?;
    guard.finish();
    Ok(width)
}

fn main() {
    let frame = std::env::args().nth(1).expect("usage: guard WIDTH");
    let mut context = null_mut();
    assert_eq!(unsafe { cuInit(0) }, 0);
    assert_eq!(unsafe { cuCtxCreate_v2(&mut context, 0, 0) }, 0);

    let address = context as usize;
    let decoder = std::thread::spawn(move || {
        let mut primary = null_mut();
        assert_eq!(unsafe { cuDevicePrimaryCtxRetain(&mut primary, 0) }, 0);
        assert_eq!(unsafe { cuCtxSetCurrent(primary) }, 0);
        println!("{:?}", decode(address as Context, &frame));
    });
    decoder.join().unwrap();
    assert_eq!(unsafe { cuCtxDestroy_v2(context) }, 0);
}
