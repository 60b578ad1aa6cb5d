// The usual ids are hashes of paths, so the committed bundle would depend on the checkout's folder.
module.exports = { optimization: { chunkIds: 'natural', moduleIds: 'natural' } };
