//! Converts ServiceNow exports into a config file.
