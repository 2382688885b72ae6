// server-everything listens on every interface and has no setting for that.
// This gives it a free port on loopback instead, and prints its address.
const { Server } = require("node:net");
const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.error(`http://127.0.0.1:${this.address().port}`));
};
