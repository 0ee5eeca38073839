//! What a command in a story has in place of the machine.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use crate::calendar::Zone;
use crate::service::Service;
use crate::text::Text;

#[derive(Clone)]
pub struct Stage {
    /// It is on the story's throwaway store and clock.
    pub service: Service,
    pub zone: Zone,
    /// It takes the place of both stdout and stderr.
    pub printed: Printed,
    /// The errors that the command has reported.
    pub complaints: Rc<RefCell<Vec<Text>>>,
}

/// Collects what is written. Clones share their bytes.
#[derive(Clone, Default)]
pub struct Printed(Rc<RefCell<Vec<u8>>>);

impl Printed {
    pub fn take(&self) -> String {
        String::from_utf8_lossy(&self.0.take()).into_owned()
    }
}

impl Write for Printed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
