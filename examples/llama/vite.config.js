import tilec from "tilec/vite";

export default { plugins: [tilec()] };
