-- Dense peaks in TFLOP/s, and memory bandwidth in TB/s. A null was not found: add one only with its source.
-- `pattern` matches the device names that can only be this GPU. A bare H100 or A100 could be any of
-- several, so it has no row.
--
-- The figures are the vendors' datasheets', as this code transcribes them:
--   NVIDIA  ai-dynamo/aiconfigurator at 095f58a (systems/*.yaml), which has 7.7 TB/s for the B200, and
--           Lightning-AI/pytorch-lightning at 0099032 (throughput.py)
--   AMD     PyTorch's _inductor/analysis/device_info.py
CREATE TABLE core.peaks (
    gpu VARCHAR, pattern VARCHAR, fp32 DOUBLE, tf32 DOUBLE, fp16 DOUBLE, fp8 DOUBLE, fp4 DOUBLE, bandwidth DOUBLE
);
INSERT INTO core.peaks VALUES
    ('B200',           '\bB200\b',                                 NULL,  NULL,  2250,   4500,   9000,  8.0),
    ('GB200',          '\bGB200\b',                                NULL,  NULL,  2500,   5000,   10000, 8.0),
    ('H100 80GB HBM3', '\bH100[ -](80GB[ -])?(HBM3|SXM5?)\b',      66.9,  494.7, 989.4,  1978,   NULL,  3.35),
    ('H100 PCIe',      '\bH100[ -](80GB[ -])?PCIe\b',              51.2,  378,   756.5,  1513,   NULL,  2.0),
    ('A100 SXM4 80GB', '\bA100[ -](SXM4?[ -]80GB|80GB[ -]SXM4?)\b', 19.5, 156,   312,    NULL,   NULL,  2.039),
    ('L4',             '\bL4\b',                                   30.3,  60,    121,    242,    NULL,  0.3),
    ('MI300X',         '\bMI300X\b',                               163.4, 653.7, 1307.4, 2614.9, NULL,  5.3);
