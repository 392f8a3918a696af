"""Other tools' vector files. Each format has one module, with its reader, its writer and its layout."""
