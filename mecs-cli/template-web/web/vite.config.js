import mecs from "mecs-web/vite";

export default {
  plugins: [mecs({ server: ["127.0.0.1:0"] })],
};
