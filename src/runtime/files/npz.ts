// A zip archive with a .npy file for each array.
import { type UnzipFileFilter, type Unzipped, unzipSync } from "fflate";
import { messageOf } from "../errors.js";
import { readNpy } from "./npy.js";
import { type Contents, type HostArray, refuse, type Source, sourceOf } from "./source.js";

const EXTENSION = ".npy";

export function readNpz(source: Source): Contents {
  const archive = source.read(0, source.size);
  const unzip = (filter: UnzipFileFilter): Unzipped => {
    try {
      return unzipSync(archive, { filter });
    } catch (error) {
      return refuse(source, `is a zip archive that is damaged or cut short: ${messageOf(error)}`);
    }
  };
  const members: string[] = [];
  unzip(({ name }) => {
    members.push(name);
    return false;
  });
  if (members.some((member) => member.endsWith("data.pkl"))) {
    refuse(source, "is a pickle, as torch.save writes", "save the tensors with safetensors or np.savez");
  }
  const readMember = (member: string): HostArray =>
    readNpy(sourceOf(`${member} in ${source.name}`, unzip(({ name }) => name === member)[member]));
  const arrays = members.filter((member) => member.endsWith(EXTENSION));
  return new Map(arrays.map((member) => [member.slice(0, -EXTENSION.length), () => readMember(member)]));
}
