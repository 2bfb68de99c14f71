mod hosts;
mod limits;
mod recorded;
