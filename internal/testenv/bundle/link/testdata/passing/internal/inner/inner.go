package inner

const hidden = 1
