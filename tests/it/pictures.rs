//! Users' pictures, arrays and folders.
