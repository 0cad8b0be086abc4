"""The limits on input. docs/catalogs.md lists them."""

MEGABYTE = 1 << 20

RECORD_BYTES = 32 * MEGABYTE
PAGE_BYTES = 8 * MEGABYTE
PATH_DEPTH = 64
PATH_BYTES = 4096
COLUMNS = 4096
CELLS = 50_000_000  # in a sheet, from A1 to its far corner
HEADER_LINES = 50
HTML_ATTRIBUTES = 5000  # in one tag
HTML_DEPTH = 2000
HTML_WORK = 20_000_000  # the sum of the depths of all tags in a page
REDIRECTS = 10

# A compressed file may unpack to this many times its size, and always to UNPACKED_BYTES.
UNPACKED_RATIO = 500
UNPACKED_BYTES = 256 * MEGABYTE
WHOLE_FILE_BYTES = 1024 * MEGABYTE  # for what cannot be streamed, such as a workbook
