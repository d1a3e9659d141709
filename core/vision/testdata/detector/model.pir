%x = "data"() {name:"x",shape:[-1,3,-1,-1],dtype:float32}
%grey = "mean"(%x) {axis:[1],keepdim:true}
%ink = "scale"(%grey) {scale:-4.0}
%smeared = "pool2d"(%ink) {kernel_size:[5,25],paddings:[2,12],pooling_type:"max"}
%text = "sigmoid"(%smeared)
%out = "fetch"(%text) {name:"text",col:0}
