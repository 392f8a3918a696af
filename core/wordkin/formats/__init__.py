"""Other tools' vector files. Each tool has one module, with its reader, its writer and its layout."""
