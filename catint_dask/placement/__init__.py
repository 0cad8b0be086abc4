"""From evidence to ranked, calibrated placements and the category map."""
