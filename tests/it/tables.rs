//! Users' tables.
