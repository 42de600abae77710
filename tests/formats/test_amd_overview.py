"""The common values and the roofline, from AMD's counters."""

import json

import pytest

from support.corpus import CORPUS, needs_corpus
from support.gpu_runtimes import rows
from support.product import Recording, wavelens

COUNTERS = {
    "TCC_EA0_RDREQ_sum": 1000,
    "TCC_EA0_RDREQ_32B_sum": 100,
    "TCC_BUBBLE_sum": 400,
    "TCC_EA0_WRREQ_sum": 300,
    "TCC_EA0_WRREQ_64B_sum": 125,
    "SQ_INSTS_VALU_ADD_F32": 10,
    "SQ_INSTS_VALU_MUL_F32": 20,
    "SQ_INSTS_VALU_TRANS_F32": 20,
    "SQ_INSTS_VALU_FMA_F32": 100,
    "SQ_INSTS_VALU_ADD_F64": 5,
    "SQ_INSTS_VALU_MFMA_MOPS_F16": 300,
    "SQ_INSTS_VALU_MFMA_MOPS_BF16": 700,
    "SQ_LDS_BANK_CONFLICT": 30,
    "SQ_LDS_IDX_ACTIVE": 40,
    "SQ_WAVE_CYCLES": 2000,
    "SQ_BUSY_CU_CYCLES": 1000,
    "SQ_VALU_MFMA_BUSY_CYCLES": 400,
}


def workload(folder, target, peaks=True):
    described = "Dispatch_ID,Kernel_Name,GPU_ID,Start_Timestamp,End_Timestamp"
    (folder / "pmc_perf.csv").write_text(
        f"{described},{','.join(COUNTERS)}\n0,gemm,2,1000,2000,{','.join(map(str, COUNTERS.values()))}\n"
    )
    (folder / "sysinfo.csv").write_text(
        f"workload_name,gpu_model,gpu_arch,max_waves_per_cu\nw,MI300,{target},32\n"
    )
    if peaks:
        (folder / "roofline.csv").write_text("device,HBMBw,FP32Flops,MFMAF16Flops\n0,1000,100,2048\n")
    return folder


def common(path):
    return dict(
        rows(Recording(path), "select name, avg(value) from span_values where name = lower(name) group by 1")
    )


def view(path, name):
    return json.loads(wavelens("report", path, "--view", name, "--format", "json").stdout)


def test_values_are_worked_out_where_counters_suffice(tmp_path):
    values = common(workload(tmp_path, "gfx942"))
    assert {name: value for name, value in values.items() if not name.startswith("peak_")} == {
        "dram_read_bytes": 100 * 32 + 500 * 64 + 400 * 128,
        "dram_write_bytes": 175 * 32 + 125 * 64,
        "flops_fp32": 64 * 250,
        "flops_matrix_fp16": 512_000,
        "bank_conflict_percent": 75,
        "achieved_occupancy_percent": 25,
        "matrix_busy_percent": 10,
    }
    [row] = view(tmp_path, "roofline")["rows"]
    assert (row["gflops"], row["intensity"], row["percent_of_roof"]) == pytest.approx((528, 5.28, 25))
    assert row["roof"] == "matrix_fp16"
    [row] = view(tmp_path, "gpu-counters")["overview"]
    assert (row["bandwidth"], row["l2_hits"], row["spill_bytes"]) == (pytest.approx(1e11), None, None)


def test_without_peaks_there_is_no_roof(tmp_path):
    [row] = view(workload(tmp_path, "gfx942", peaks=False), "roofline")["rows"]
    assert (row["roof"], row["percent_of_roof"]) == (None, None)
    assert "roofline.csv" in wavelens("report", tmp_path, "--view", "roofline").stdout


@needs_corpus
def test_a_real_copy_of_eight_megabytes_is_bound_by_memory():
    path = CORPUS / "pmc_perf/compute-vcopy-mi200"
    values = common(path)
    assert values["dram_read_bytes"] == pytest.approx(8 << 20, rel=0.01)
    # Some of what later launches write is still in the cache when they end.
    assert (
        Recording(path).value("select max(value) from span_values where name = 'dram_write_bytes'") == 8 << 20
    )
    assert values["peak_dram_bytes_per_second"] == pytest.approx(1389e9, rel=0.001)
    [row] = view(path, "roofline")["rows"]
    assert (row["roof"], row["gflops"]) == ("memory", 0)
    assert 50 < row["percent_of_roof"] < 100


@needs_corpus
def test_bytes_are_absent_where_the_sizes_of_requests_are_unknown():
    values = common(CORPUS / "pmc_perf/compute-vcopy-mi350")
    assert "dram_read_bytes" not in values
    assert values["dram_write_bytes"] == 8 << 20
