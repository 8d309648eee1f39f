import mecs from "mecs-web/vite";

const flags = process.env.ROCKETS_FLAGS ?? "--host";

export default {
  plugins: [mecs({ features: ["net"], server: ["--dedicated", "--web", "127.0.0.1:0", ...flags.split(" ")] })],
};
