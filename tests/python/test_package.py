import contextlib
import io
import os
import runpy
import tempfile
import unittest
from pathlib import Path

import numpy as np
import vkbench

EXAMPLE = Path(__file__).parents[2] / "examples/python/stencil.py"

AXPY = """#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint SKIP = 0;
layout(binding = 0) buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(binding = 2) buffer Negatives { uint negatives; };
layout(binding = 3) uniform Values { float a; uint n; };
void main() {
  const uint i = gl_GlobalInvocationID.x;
  if (i >= n) return;
  y[i] += SKIP == 1 && x[i] == 0 ? 1 : a * x[i];
  if (x[i] < 0) atomicAdd(negatives, 1);
}"""


def axpy_arguments():
    random = np.random.default_rng(0)
    x, y = random.standard_normal((2, 50, 3), np.float32)
    return {"x": x, "y": y, "negatives": np.zeros(1, np.uint32), "a": 0.5, "n": 150}


def axpy(x, y, a):
    return y + a * x, [(x < 0).sum()]


def tune(arguments=None, parameters=None, **options):
    options = {"reference": axpy, "progress": False} | options
    return vkbench.tune(AXPY, arguments or axpy_arguments(), parameters or {"LOCAL_SIZE_X": [32]}, **options)


class Tune(unittest.TestCase):
    def test_the_example_tunes_and_a_bug_in_it_is_rejected(self):
        def variants_of(script):
            with (
                tempfile.TemporaryDirectory() as folder,
                contextlib.redirect_stdout(io.StringIO()),
                contextlib.redirect_stderr(io.StringIO()) as progress,
            ):
                Path(folder, "script.py").write_text(script)
                names = runpy.run_path(f"{folder}/script.py")
            self.assertIn("Tuning on", progress.getvalue())
            return names["variants"]

        script = EXAMPLE.read_text()
        self.assertLess(len(script.splitlines()), 25)
        right = variants_of(script)
        self.assertEqual([variant["status"] for variant in right], ["ok"] * 6)
        self.assertEqual(right.best, {"WG": right[0]["WG"], "ITEMS": right[0]["ITEMS"]})
        wrong = variants_of(script.replace("i < n;", "i < n - 1;"))
        self.assertIsNone(wrong.best)
        self.assertIn("y[99999] (output) was not written", wrong[0]["reason"])

    def test_hard_inputs_reach_the_reference_in_this_process_and_leave_the_arguments_alone(self):
        callers = []

        def reference(x, y, a):
            callers.append(os.getpid())
            return axpy(x, y, a)

        arguments = axpy_arguments()
        variants = tune(arguments, {"LOCAL_SIZE_X": [32], "SKIP": [1, 0]}, reference=reference)
        self.assertEqual(
            [(v["SKIP"], v["status"], v["winner"]) for v in variants], [(0, "ok", True), (1, "wrong", False)]
        )
        self.assertGreater(len(callers), 5)
        self.assertEqual(set(callers), {os.getpid()})
        np.testing.assert_equal(arguments, axpy_arguments())

    def test_arguments_in_order_with_a_reference_that_works_in_place(self):
        def reference(x, y, negatives, a, n):
            y += a * x
            negatives += np.uint32((x < 0).sum())

        arguments = axpy_arguments()
        arguments["x"] = np.asfortranarray(arguments["x"]).astype(">f4")
        self.assertEqual(tune(list(arguments.values()), reference=reference, vary=False).best, {"LOCAL_SIZE_X": 32})

    def test_a_database_keeps_the_winner(self):
        with tempfile.TemporaryDirectory() as folder:
            db = Path(folder, "kept.db")
            best = tune(db=db, vary=False).best
            (row,) = vkbench.results(db)
            self.assertEqual((row["case"], row["config"]), ("KERNEL(shape=[50,3])", best))
            self.assertGreater(row["time_us"], 0)
            self.assertEqual(tune(db=db, vary=False).best, best)
            self.assertIsNone(tune(db=db, vary=False, reference=lambda x, y: axpy(x, y, 2)).best)

    def test_structures_are_compared_as_their_numbers_and_a_partial_write_keeps_the_rest(self):
        shader = """#version 450
        layout(local_size_x = 8) in;
        struct Particle { vec2 position; vec2 speed; };
        layout(binding = 0) buffer P { Particle particles[]; };
        layout(binding = 1) buffer E { float first[]; };
        layout(push_constant) uniform C { double step; };
        void main() {
          const uint i = gl_GlobalInvocationID.x;
          if (i >= particles.length()) return;
          particles[i].position += float(step) * exp(particles[i].speed) * GAIN;
          if (i == 0) first[0] = 1;
        }"""
        particles = np.random.default_rng(0).random((20, 4), np.float32).view("2f4,2f4")[:, 0]

        def reference(particles, first):
            particles["f0"] += 0.25 * np.exp(particles["f1"].astype(float))
            first[0] = 1

        arguments = {"particles": particles, "first": np.zeros(3, np.float32), "step": 0.5}
        variants = vkbench.tune(
            shader, arguments, {"GAIN": [1, 0.5]}, reference=reference, updates=["first"], progress=False
        )
        self.assertEqual([(v["GAIN"], v["status"]) for v in variants], [("0.5", "ok"), ("1.0", "wrong")])

    def test_mistakes_are_named(self):
        arguments = axpy_arguments()
        mistakes = {
            "x holds float64, and the shader's buffer holds f32": {"arguments": arguments | {"x": np.ones(150)}},
            "the shader has no m;": {"arguments": arguments | {"m": 1}},
            r"takes 5 arguments \(x, y, negatives, a, n\), not 1": {"arguments": [arguments["x"]]},
            "gave 1 results, and the shader writes y, negatives": {"reference": lambda x: x},
            "returned nothing": {"reference": lambda x: None},
            "must be a function": {"reference": [None, arguments["y"]]},
            "^in .*unknown name 'WG'": {"constraints": ["WG > 1"]},
        }
        for message, options in mistakes.items():
            with self.subTest(message), self.assertRaisesRegex(vkbench.Error, message):
                tune(**options)

    def test_an_error_of_the_reference_on_a_hard_input_is_raised_here(self):
        def reference(x, y, a):
            if not x.all():
                raise ZeroDivisionError
            return axpy(x, y, a)

        with self.assertRaises(ZeroDivisionError):
            tune(reference=reference)
