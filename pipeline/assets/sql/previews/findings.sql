SELECT code, source, detail FROM findings ORDER BY ALL
