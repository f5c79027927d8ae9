SELECT source, locator, reason FROM rejects ORDER BY ALL
