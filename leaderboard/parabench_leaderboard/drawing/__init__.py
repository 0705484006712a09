"""The style, macros and plot geometry that the site and the report pages share."""
