// `check` for a launch whose tensors are on a device. It works on copies, which overlap as the tensors do.

import { describeValue } from "../../abi/values.js";
import { ConfiguredKernel, isFunction } from "../../driver/index.js";
import { oneOf, TARGET_KINDS } from "../../driver/targets.js";
import { renderDiagnostic } from "../../ir/index.js";
import type { JitDevice } from "../../jit/index.js";
import type { Arguments, Grid } from "../../runtime/api.js";
import { DeviceTensor } from "../../runtime/device/tensor.js";
import { type Allocation, VECTOR_BYTES } from "../../runtime/engine.js";
import { DeviceError } from "../../runtime/errors.js";
import { flatten } from "../../runtime/launch/flatten.js";
import { roundDown } from "../../runtime/numbers.js";
import type { CheckOptions, CheckResult } from "./api.js";
import { checkSubject } from "./index.js";

export async function checkTensors(
  kernel: unknown,
  grid: Grid,
  given: Arguments,
  options: CheckOptions,
): Promise<CheckResult> {
  if (!(kernel instanceof ConfiguredKernel)) {
    throw new DeviceError(`cannot check ${describeValue(kernel)}: get a kernel from load(source).kernel(name)`);
  }
  const { args, forms, ...flat } = flatten(kernel.name, grid, given);
  const tensors = Object.entries(args).filter(
    (entry): entry is [string, DeviceTensor] => entry[1] instanceof DeviceTensor,
  );
  const contents = await Promise.all(tensors.map(([, tensor]) => tensor.readBytes()));

  // To a function, a scalar of a stated type is another thing than a Python number.
  const stated = isFunction(kernel) ? forms.types : {};
  const typed = Object.entries(stated).map(([name, dtype]) => [name, { value: args[name], dtype }]);

  function upload(device: JitDevice): Arguments {
    const blocks = new Map<Allocation, DeviceTensor<"u8">>();
    const copies = tensors.map(([name, { allocation, offset, byteLength, dtype, shape }], index) => {
      const sharers = tensors.map(([, tensor]) => tensor).filter((tensor) => tensor.allocation === allocation);
      const start = roundDown(Math.min(...sharers.map((tensor) => tensor.offset)), VECTOR_BYTES);
      const end = Math.max(...sharers.map((tensor) => tensor.offset + tensor.byteLength));
      const block = blocks.get(allocation) ?? device.zeros(end - start, "u8");
      blocks.set(allocation, block);
      const copy = block.subarray(offset - start, offset - start + byteLength);
      // It takes its turn before the launch.
      void copy.writeBytes(contents[index]);
      return [name, copy.view(dtype).reshape(shape)];
    });
    return { ...args, ...Object.fromEntries([...typed, ...copies]) };
  }

  const { targets = [], onPrint: print, ...tolerance } = options;
  for (const target of targets) oneOf("target", target, TARGET_KINDS);
  const report = await checkSubject(
    { kernel: kernel.passedAs(forms), grid: flat.grid, upload },
    { ...tolerance, targets, print },
  );
  const findings = report.findings.map((finding) => {
    const { severity, kind, message } = finding;
    return { severity, kind, message, text: renderDiagnostic(finding) };
  });
  return { passed: report.passed, findings };
}
