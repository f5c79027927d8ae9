-- Dense peaks in TFLOP/s, and memory bandwidth in TB/s. A null was not found: add one only with its source.
-- `pattern` matches the device names that can only be this GPU.
--
-- The figures are the vendors' datasheets', as this code transcribes them:
--   NVIDIA  ai-dynamo/aiconfigurator at 095f58a (systems/*.yaml), which has 7.7 TB/s for the B200, and
--           Lightning-AI/pytorch-lightning at 0099032 (throughput.py). The H200 is an H100 with faster memory.
--           The L40S's fp32 and tf32 are the datasheet's, as resellers reprint it.
--   Intel   aiconfigurator, as above
--   AMD     PyTorch's _inductor/analysis/device_info.py
CREATE TABLE core.peaks (
    gpu VARCHAR, pattern VARCHAR, fp32 DOUBLE, tf32 DOUBLE, fp16 DOUBLE, fp8 DOUBLE, fp4 DOUBLE, bandwidth DOUBLE
);
INSERT INTO core.peaks VALUES
    ('B300',           '\bB300\b',                                 NULL,  NULL,  2250,   4500,   14000, 7.75),
    ('GB300',          '\bGB300\b',                                NULL,  NULL,  2500,   5000,   15000, 8.0),
    ('B200',           '\bB200\b',                                 NULL,  NULL,  2250,   4500,   9000,  8.0),
    ('GB200',          '\bGB200\b',                                NULL,  NULL,  2500,   5000,   10000, 8.0),
    ('H200',           '\bH200([ _-](SXM5?|141GB|HBM3e))*$',       66.9,  494.7, 989.4,  1978,   NULL,  4.8),
    ('H100 80GB HBM3', '\bH100[ -](80GB[ -])?(HBM3|SXM5?)\b',      66.9,  494.7, 989.4,  1978,   NULL,  3.35),
    ('H100 PCIe',      '\bH100[ -](80GB[ -])?PCIe\b',              51.2,  378,   756.5,  1513,   NULL,  2.0),
    ('A100 SXM4 80GB', '\bA100[ -](SXM4?[ -]80GB|80GB[ -]SXM4?)\b', 19.5, 156,   312,    NULL,   NULL,  2.039),
    ('A100 PCIe 80GB', '\bA100[ -](PCIe[ -]80GB|80GB[ -]PCIe|PCIe$)', 19.5, 156, 312,    NULL,   NULL,  1.935),
    ('L40S',           '\bL40S\b',                                 91.6,  183,   362.05, 733,    NULL,  0.864),
    ('L4',             '\bL4\b',                                   30.3,  60,    121,    242,    NULL,  0.3),
    ('RTX PRO 6000',   '\bRTX PRO 6000( Blackwell)? Server\b',     NULL,  NULL,  467.8,  935.6,  1871.2, 1.792),
    ('Arc Pro B60',    '\bB60\b|Graphics \[0xe211\]',              NULL,  NULL,  98.3,   NULL,   NULL,  0.456),
    ('MI300X',         '\bMI300X\b',                               163.4, 653.7, 1307.4, 2614.9, NULL,  5.3);

-- A name such as a bare H100 could be any of several GPUs, so it has no share of a peak. It is still no
-- faster than the fastest of its kind.
CREATE TABLE core.fastest_variants (pattern VARCHAR, gpu VARCHAR);
INSERT INTO core.fastest_variants VALUES ('\bH[12]00\b', 'H200'), ('\bA100\b', 'A100 SXM4 80GB');
