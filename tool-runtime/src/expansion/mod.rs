//! What the code that the macros generate calls. Not part of the API.
