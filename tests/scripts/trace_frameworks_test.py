"""`trace` on PyTorch and JAX: what a GPU would run, from what the CPU ran."""

import math
import sys
import unittest

from trace_folder import InFolder, code_of, needs, stages_at


class Frameworks(InFolder):
    def traced(self, script, function):
        """The workload, after checking that the program prints what it prints by itself."""
        printed = self.run_words(sys.executable, script)
        job = self.trace(script, "--function", function, "--single-run")
        self.assertTrue(self.out.startswith(printed), self.out)
        return job

    def code_at(self, job, line):
        return "\n".join(code_of({"stages": stages_at(job, line)}))

    def runs(self, job, stage):
        return math.prod(job["params"].get(trips, trips) for trips in stage["loops"])

    @needs("torch")
    def test_pytorch(self):
        job = self.traced("layers.py", "train")
        self.assertEqual(job["threads"], 1)
        self.assertIn("F.dropout(fp32[4, 8, 10])", self.code_at(job, "layers.py:22"))
        self.assertIn("gru(fp32[4, 10, 8], 16, 1", self.code_at(job, "layers.py:23"))
        self.assertIn("F.scaled_dot_product_attention(", self.code_at(job, "layers.py:24"))
        backward = self.code_at(job, "layers.py:34")
        for call in ("gru_backward", "attention_backward", "convolution_backward"):
            self.assertEqual(backward.count(call), 1, backward)
        self.assertNotIn("tanh_backward", backward)

        # The optimiser works on all ten tensors at once, and its step counters force no wait.
        step = self.code_at(job, "layers.py:35")
        self.assertRegex(step, r"foreach\('addcdiv_', .* tensors=10\)")
        self.assertNotIn("float(", step)
        self.assertIn("float(", self.code_at(job, "layers.py:36"))
        # Weights, gradients, two moments and a temporary, beside cuBLAS's second workspace.
        held = max(stage["holds"] for stage in stages_at(job, "layers.py:35")) - 2**25
        self.assertAlmostEqual(held / (4 * 17 * 4096), 5.3, delta=0.4)

        (loader,) = [stage for stage in job["stages"] if "DataLoader" in stage["name"]]
        self.assertEqual((loader["on"], len(loader["writes"])), ("host", 2))
        self.assertEqual(self.runs(job, loader), 5)
        unknown = [line for line in code_of(job) if "unknown" in line]
        self.assertEqual(unknown, ["unknown('twice', fp32[4, 4096], result=fp32[4, 4096])"])
        (read,) = [stage for stage in job["stages"] if "Tensor.numpy" in stage["name"]]
        self.assertEqual(job["arrays"][read["reads"][0]]["shape"], [3])

    @needs("jax")
    def test_jax(self):
        job = self.traced("loops.py", "solve")
        compiled = self.code_at(job, "loops.py:18")
        for trips in (6.5, 8, 0.75, 0.25):
            self.assertIn(f"for _ in range({trips}):", compiled)
        self.assertNotIn("unknown", "\n".join(code_of(job)))
        self.assertIn("jnp.tanh(fp32[8])", self.code_at(job, "loops.py:19"))
        # Both NumPy arguments go up at each call, and the sum comes down.
        (passing,) = [stage for stage in stages_at(job, "loops.py:18") if "code" not in stage]
        self.assertEqual((len(passing["writes"]), self.runs(job, passing)), (2, 2))
        self.assertTrue([s for s in stages_at(job, "loops.py:19") if s.get("on") == "host"])

    @needs("jax")
    def test_jax_waits_for_an_item_and_heeds_no_limit_on_threads(self):
        self.write("item.py", "import jax\nx = jax.numpy.ones(4).sum()\ntotal = x.item()\n")
        job = self.trace("item.py", "--single-run")
        self.assertTrue([s for s in stages_at(job, "item.py:3") if s.get("reads")])
        self.assertNotIn("threads", job)


if __name__ == "__main__":
    unittest.main()
