use rhaisin_render::Shown;
use rhaisin_value::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

/// A front end, as scripts see it. Any thread may call it.
pub trait Console: Send + Sync {
    fn write(&self, stream: Stream, text: &str);

    fn display(&self, shown: &Shown);

    /// With `wait`, the old output stays until there is new.
    fn clear(&self, wait: bool);

    /// One line from the user, without its ending. An interrupt ends the wait.
    fn input(&self, prompt: &str) -> Result<String>;
}
