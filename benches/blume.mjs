// blume.mjs FOLDER [WEB_ROOT]: runs Blume's collector on a flat folder of skills, and prints how
// many it found and the bytes in their archives. With WEB_ROOT, it also writes the site there.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** @typedef {{ type: string, path: string, content: Uint8Array }} Artifact */

const [folder, webRoot] = process.argv.slice(2);
const blume = await import(`${process.env.SKILLWELL_TOOLS}/blume/src/ai/skills.ts`);
/** @type {Artifact[]} */
const skills = (await blume.collectSkills(folder)).skills;

if (webRoot) {
  const index = blume.buildSkillsIndex(skills, { deployment: { options: {} } });
  for (const { path, content } of [...skills, { path: "index.json", content: index }]) {
    const file = join(webRoot, ".well-known/agent-skills", path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
}

const archives = skills.filter((skill) => skill.type === "archive");
const bytes = archives.reduce((sum, skill) => sum + skill.content.length, 0);
process.stdout.write(`${skills.length} ${bytes}\n`);
