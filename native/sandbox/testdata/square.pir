%x = "data"() {name:"x",shape:[-1,1],dtype:float32}
%outer = "matmul"(%x, %x) {transpose_y:true}
%square = "matmul"(%outer, %outer)
%total = "sum"(%square)
%out = "fetch"(%total) {name:"total",col:0}
